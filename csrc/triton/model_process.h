// The Python process that runs one instance of a network: kbqa_server/runtime/triton/model.py.
#pragma once

#include <sys/types.h>

#include <nlohmann/json.hpp>
#include <string>

namespace kbqa::triton {

// On the socket: the sizes of both parts as 64-bit numbers, then the parts.
struct Frame {
  nlohmann::json header;
  std::string tensors;
};

class ModelProcess {
 public:
  explicit ModelProcess(const std::string& python);
  ModelProcess(const ModelProcess&) = delete;
  ~ModelProcess();

  // From now on, a process that is silent for this long is killed.
  void limit_wait(int seconds) const;
  // Throws if the process has gone.
  Frame exchange(const Frame& frame) const;

 private:
  size_t moved(ssize_t result) const;
  void send(std::string_view bytes) const;
  void receive(void* bytes, size_t size) const;

  pid_t id_ = 0;
  int socket_ = -1;
};

}  // namespace kbqa::triton
