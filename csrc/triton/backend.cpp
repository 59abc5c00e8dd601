// A Triton backend that hands each batch to a process of kbqa's own Python. NVIDIA's Python backend
// would embed an interpreter, and is built only for Pythons older than kbqa's.

#include <chrono>
#include <memory>
#include <span>
#include <vector>

#include "api.h"
#include "model_process.h"

namespace kbqa::triton {
namespace {

using nlohmann::json;
using OwnedError =
    std::unique_ptr<Error, decltype([](Error* it) { TRITONSERVER_ErrorDelete(it); })>;

void check(Error* result) {
  if (OwnedError error{result}) throw std::runtime_error(TRITONSERVER_ErrorMessage(error.get()));
}

// No exception may reach Triton.
Error* guarded(Code code, auto work) {
  try {
    work();
    return nullptr;
  } catch (const std::exception& error) {
    return TRITONSERVER_ErrorNew(code, error.what());
  }
}

void check_on_host(Memory memory) {
  if (memory == Memory::kGpu) throw std::runtime_error("Tensors must be in the host's memory.");
}

uint64_t now() {
  return std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

ModelProcess* process_of(Instance* instance) {
  void* state = nullptr;
  check(TRITONBACKEND_ModelInstanceState(instance, &state));
  return static_cast<ModelProcess*>(state);
}

void start(Instance* instance) {
  Model* model;
  Message* message;
  const char *text, *folder;
  size_t size;
  int kind;
  check(TRITONBACKEND_ModelInstanceModel(instance, &model));
  check(TRITONBACKEND_ModelRepository(model, &kind, &folder));
  check(TRITONBACKEND_ModelConfig(model, kConfigVersion, &message));
  check(TRITONSERVER_MessageSerializeToJson(message, &text, &size));
  json config = json::parse(text, text + size);
  check(TRITONSERVER_MessageDelete(message));

  const auto parameter = [&](const char* name) -> std::string {
    return config.at("parameters").at(name).at("string_value");
  };
  auto process = std::make_unique<ModelProcess>(parameter("python"));
  process->exchange({{{"folder", folder}, {"config", config}}});  // It answers once it is ready.
  process->limit_wait(std::stoi(parameter("hang_seconds")));
  check(TRITONBACKEND_ModelInstanceSetState(instance, process.release()));
}

// Adds the request's bytes to `tensors`, and describes them.
json read_inputs(Request* request, std::string& tensors) {
  json inputs = json::array();
  uint32_t count;
  check(TRITONBACKEND_RequestInputCount(request, &count));
  for (uint32_t index = 0; index < count; ++index) {
    Input* input;
    const char* name;
    const int64_t* shape;
    uint32_t rank, buffers;
    check(TRITONBACKEND_RequestInputByIndex(request, index, &input));
    check(TRITONBACKEND_InputProperties(input, &name, nullptr, &shape, &rank, nullptr, &buffers));
    size_t begin = tensors.size();
    for (uint32_t buffer = 0; buffer < buffers; ++buffer) {
      const void* bytes;
      uint64_t size;
      Memory memory = Memory::kCpu;
      int64_t device = 0;
      check(TRITONBACKEND_InputBuffer(input, buffer, &bytes, &size, &memory, &device));
      check_on_host(memory);
      tensors.append(static_cast<const char*>(bytes), size);
    }
    inputs.push_back({name, std::vector(shape, shape + rank), begin, tensors.size()});
  }
  return inputs;
}

void write_outputs(Response* response, const json& outputs, std::string_view tensors) {
  for (const json& described : outputs) {
    auto [name, shape, begin, end, type] =
        described.get<std::tuple<std::string, std::vector<int64_t>, size_t, size_t, std::string>>();
    Output* output;
    void* bytes;
    Memory memory = Memory::kCpu;
    int64_t device = 0;
    check(TRITONBACKEND_ResponseOutput(response, &output, name.c_str(),
                                       TRITONSERVER_StringToDataType(type.c_str()), shape.data(),
                                       shape.size()));
    check(TRITONBACKEND_OutputBuffer(output, &bytes, end - begin, &memory, &device));
    check_on_host(memory);
    tensors.copy(static_cast<char*>(bytes), end - begin, begin);
  }
}

// `result` is the call's outputs, or an error's code and message. Returns whether it succeeded.
bool respond(Request* request, const json& result, std::string_view tensors) {
  Response* response;
  check(TRITONBACKEND_ResponseNew(&response, request));
  OwnedError error(
      result.is_object()
          ? TRITONSERVER_ErrorNew(result.at("code"), result.value("message", "").c_str())
          : guarded(Code::kInternal, [&] { write_outputs(response, result, tensors); }));
  check(TRITONBACKEND_ResponseSend(response, kFinalResponse, error.get()));
  return !error;
}

void execute(Instance* instance, std::span<Request*> requests) {
  uint64_t started = now(), rows = 0;
  Frame calls{json::array()};
  for (Request* request : requests) {
    json inputs = read_inputs(request, calls.tensors);
    if (!inputs.empty()) rows += inputs[0][1].at(0).get<uint64_t>();
    calls.header.push_back(std::move(inputs));
  }
  uint64_t sent = now();
  Frame results = process_of(instance)->exchange(calls);
  uint64_t received = now();

  // Until here, Triton itself answers every request with a failure. From here they are ours.
  for (size_t at = 0; at < requests.size(); ++at) {
    OwnedError unanswered(guarded(Code::kInternal, [&] {
      bool success = respond(requests[at], results.header.at(at), results.tensors);
      check(TRITONBACKEND_ModelInstanceReportStatistics(instance, requests[at], success, started,
                                                        sent, received, now()));
    }));
    OwnedError unreleased(TRITONBACKEND_RequestRelease(requests[at], kReleaseAll));
  }
  OwnedError uncounted(TRITONBACKEND_ModelInstanceReportBatchStatistics(instance, rows, started,
                                                                        sent, received, now()));
}

}  // namespace

Error* TRITONBACKEND_GetBackendAttribute(Backend*, Attributes* attributes) {
  return TRITONBACKEND_BackendAttributeSetParallelModelInstanceLoading(attributes, true);
}

Error* TRITONBACKEND_ModelInstanceInitialize(Instance* instance) {
  return guarded(Code::kInternal, [&] { start(instance); });
}

Error* TRITONBACKEND_ModelInstanceFinalize(Instance* instance) {
  return guarded(Code::kInternal, [&] { delete process_of(instance); });
}

Error* TRITONBACKEND_ModelInstanceExecute(Instance* instance, Request** requests, uint32_t count) {
  return guarded(Code::kUnavailable, [&] { execute(instance, {requests, count}); });
}

}  // namespace kbqa::triton
