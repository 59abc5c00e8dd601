// The part of Triton's C interface that the backend calls. The server's wheel has no headers, and
// the server itself provides these functions when it loads the backend.
#pragma once

#include <cstddef>
#include <cstdint>

namespace kbqa::triton {

struct Attributes;
struct Backend;
struct Error;
struct Input;
struct Instance;
struct Message;
struct Model;
struct Output;
struct Request;
struct Response;

enum class Code : int { kInternal = 1, kInvalidArgument = 3, kUnavailable = 4 };
enum class Memory : int { kCpu, kPinned, kGpu };
enum class DataType : int {};
constexpr uint32_t kFinalResponse = 1, kReleaseAll = 1, kConfigVersion = 1;

#pragma GCC visibility push(default)
extern "C" {
Error* TRITONSERVER_ErrorNew(Code, const char* message);
const char* TRITONSERVER_ErrorMessage(Error*);
void TRITONSERVER_ErrorDelete(Error*);
Error* TRITONSERVER_MessageSerializeToJson(Message*, const char** text, size_t* size);
Error* TRITONSERVER_MessageDelete(Message*);
DataType TRITONSERVER_StringToDataType(const char*);

Error* TRITONBACKEND_BackendAttributeSetParallelModelInstanceLoading(Attributes*, bool);
Error* TRITONBACKEND_ModelConfig(Model*, uint32_t version, Message**);
Error* TRITONBACKEND_ModelRepository(Model*, int* kind, const char** folder);
Error* TRITONBACKEND_ModelInstanceModel(Instance*, Model**);
Error* TRITONBACKEND_ModelInstanceSetState(Instance*, void*);
Error* TRITONBACKEND_ModelInstanceState(Instance*, void**);
// The times are in nanoseconds: when the execution and the computing began, and when each ended.
Error* TRITONBACKEND_ModelInstanceReportStatistics(Instance*, Request*, bool success, uint64_t,
                                                   uint64_t, uint64_t, uint64_t);
Error* TRITONBACKEND_ModelInstanceReportBatchStatistics(Instance*, uint64_t rows, uint64_t,
                                                        uint64_t, uint64_t, uint64_t);

Error* TRITONBACKEND_RequestInputCount(Request*, uint32_t*);
Error* TRITONBACKEND_RequestInputByIndex(Request*, uint32_t index, Input**);
Error* TRITONBACKEND_RequestRelease(Request*, uint32_t flags);
Error* TRITONBACKEND_InputProperties(Input*, const char** name, DataType*, const int64_t** shape,
                                     uint32_t* rank, uint64_t* size, uint32_t* buffers);
Error* TRITONBACKEND_InputBuffer(Input*, uint32_t index, const void** bytes, uint64_t* size,
                                 Memory*, int64_t* device);

Error* TRITONBACKEND_ResponseNew(Response**, Request*);
Error* TRITONBACKEND_ResponseOutput(Response*, Output**, const char* name, DataType,
                                    const int64_t* shape, uint32_t rank);
Error* TRITONBACKEND_OutputBuffer(Output*, void** bytes, uint64_t size, Memory*, int64_t* device);
Error* TRITONBACKEND_ResponseSend(Response*, uint32_t flags, Error*);

// What the backend provides in turn.
Error* TRITONBACKEND_GetBackendAttribute(Backend*, Attributes*);
Error* TRITONBACKEND_ModelInstanceInitialize(Instance*);
Error* TRITONBACKEND_ModelInstanceFinalize(Instance*);
Error* TRITONBACKEND_ModelInstanceExecute(Instance*, Request**, uint32_t count);
}
#pragma GCC visibility pop

}  // namespace kbqa::triton
