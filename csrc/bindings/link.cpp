#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>

#include "kbqa/link/linker.h"

namespace py = pybind11;
using namespace kbqa;

namespace {

// A mention in a batch, with its place in the code points of the question as typed.
struct MentionRow {
  uint32_t question, begin, end, node;
  uint8_t match;
  float plausibility;
};

py::array_t<MentionRow> link_all(const Names& names, const std::vector<std::string_view>& questions,
                                 bool fuzzy) {
  // Here and not on import, which would load NumPy for every command.
  [[maybe_unused]] static const bool declared = [] {
    PYBIND11_NUMPY_DTYPE(MentionRow, question, begin, end, node, match, plausibility);
    return true;
  }();
  std::vector<MentionRow> rows;
  for (uint32_t question = 0; question < questions.size(); ++question) {
    const Text text = normalize(questions[question]);
    for (const Mention& one : kbqa::link(names, text, {.fuzzy = fuzzy})) {
      const Span span = text.typed_span(one.span);
      rows.push_back(
          {question, span.begin, span.end, one.node, uint8_t(one.match), one.plausibility});
    }
  }
  return py::array_t<MentionRow>(rows.size(), rows.data());
}

}  // namespace

void bind_link(py::module_ module) {
  using Unlocked = py::call_guard<py::gil_scoped_release>;

  py::class_<Text>(module, "Text")
      .def_readonly("typed", &Text::typed)
      .def_readonly("folded", &Text::folded)
      .def_property_readonly("language", [](const Text& text) {
        return text.language == Language::kChinese ? "zh" : "en";
      });
  module.def("normalize", &normalize, py::arg("typed"));
  module.def("fold", &fold, py::arg("typed"));

  // The engine links in the core. These two are for measuring the linker alone.
  py::class_<NamesBuilder>(module, "NamesBuilder")
      .def(py::init())
      .def(
          "add",
          [](NamesBuilder& builder, NodeId node, std::string_view label, uint32_t degree) {
            builder.add(node, label, NameKind::kLabel, degree);
          },
          py::arg("node"), py::arg("label"), py::arg("degree"))
      .def("write", &NamesBuilder::write, py::arg("folder"), Unlocked());

  py::class_<Names>(module, "Names")
      .def(py::init<const std::filesystem::path&>(), py::arg("folder"))
      .def("link", &link_all, py::arg("questions"), py::arg("fuzzy") = true);
}
