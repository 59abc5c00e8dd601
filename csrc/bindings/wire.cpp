#include <pybind11/pybind11.h>
#include <sys/mman.h>

#include "kbqa/wire/session.h"

namespace py = pybind11;
using kbqa::wire::Event;
using kbqa::wire::Session;

namespace {

py::object payload(const Event& event) {
  const auto& headers = event.headers;
  switch (event.kind) {
    case Event::kOpened:
      return py::make_tuple(py::bytes(headers.path), py::bytes(headers.timeout),
                            py::bytes(headers.authorization), py::bytes(headers.encoding));
    case Event::kEnded:
      return py::make_tuple(event.status, py::bytes(event.data));
    default:
      return py::bytes(event.data);
  }
}

}  // namespace

void bind_wire(py::module_ module) {
  module.attr("OPENED") = int{Event::kOpened};
  module.attr("MESSAGE") = int{Event::kMessage};
  module.attr("COMPRESSED") = int{Event::kCompressed};
  module.attr("HALF_CLOSED") = int{Event::kHalfClosed};
  module.attr("ENDED") = int{Event::kEnded};

  py::class_<Session>(module, "Session")
      .def(py::init([](bool server, size_t max_message_bytes, uint32_t max_calls) {
             return new Session(server ? Session::Side::kServer : Session::Side::kClient,
                                max_message_bytes, max_calls);
           }),
           py::arg("server"), py::arg("max_message_bytes"), py::arg("max_calls"))
      .def("receive", &Session::receive)
      .def("take_events",
           [](Session& session) {
             py::list events;
             for (const Event& event : session.take_events()) {
               events.append(py::make_tuple(int{event.kind}, event.call, payload(event)));
             }
             return events;
           })
      .def("output", [](Session& session) { return py::bytes(session.output()); })
      .def("alive", &Session::alive)
      .def("send", &Session::send)
      .def("unsent", &Session::unsent)
      .def("open",
           [](Session& session, const std::string& path, const std::string& timeout,
              const std::string& authorization, std::string_view authority,
              bool tls) { return session.open({path, timeout, authorization}, authority, tls); })
      .def("half_close", &Session::half_close)
      .def("finish", &Session::finish)
      .def("restrict", &Session::restrict)
      .def("pause", &Session::pause)
      .def("go_away", &Session::go_away, py::arg("final"));

  // As os.memfd_create, which conda's builds of Python lack.
  module.def("memory_file", [](const char* name) {
    int descriptor = memfd_create(name, MFD_CLOEXEC);
    if (descriptor < 0) {
      PyErr_SetFromErrno(PyExc_OSError);
      throw py::error_already_set();
    }
    return descriptor;
  });
}
