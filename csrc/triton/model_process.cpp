#include "model_process.h"

#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <system_error>

namespace kbqa::triton {

ModelProcess::ModelProcess(const std::string& python) {
  int ends[2];
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends)) {
    throw std::system_error(errno, std::generic_category(), "socketpair");
  }
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  posix_spawn_file_actions_adddup2(&files, ends[1], STDIN_FILENO);
  posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);
  const char* command[] = {python.c_str(), "-P", "-m", "kbqa_server.runtime.triton.model", nullptr};
  int error = posix_spawnp(&id_, command[0], &files, nullptr, const_cast<char**>(command), environ);
  posix_spawn_file_actions_destroy(&files);
  close(ends[1]);
  if (error) {
    close(ends[0]);
    throw std::system_error(error, std::generic_category(), python);
  }
  socket_ = ends[0];
}

ModelProcess::~ModelProcess() {
  close(socket_);  // The process ends with its input.
  waitpid(id_, nullptr, 0);
}

void ModelProcess::limit_wait(int seconds) const {
  const timeval limit{.tv_sec = seconds};
  for (int way : {SO_RCVTIMEO, SO_SNDTIMEO})
    setsockopt(socket_, SOL_SOCKET, way, &limit, sizeof limit);
}

Frame ModelProcess::exchange(const Frame& frame) const {
  std::string header = frame.header.dump();
  uint64_t sizes[] = {header.size(), frame.tensors.size()};
  // In one piece, so that the process wakes once.
  send(std::string(reinterpret_cast<char*>(sizes), sizeof sizes) + header + frame.tensors);
  receive(sizes, sizeof sizes);
  header.resize(sizes[0]);
  receive(header.data(), header.size());
  std::string tensors(sizes[1], '\0');
  receive(tensors.data(), tensors.size());
  return {nlohmann::json::parse(header), std::move(tensors)};
}

// The number of bytes that a send or a receive moved.
size_t ModelProcess::moved(ssize_t result) const {
  if (result > 0) return result;
  if (result < 0 && errno == EINTR) return 0;
  kill(id_, SIGKILL);  // A late reply would be taken for the next batch's.
  throw std::runtime_error("The network's process has ended or hung.");
}

void ModelProcess::send(std::string_view bytes) const {
  while (!bytes.empty()) {
    bytes.remove_prefix(moved(::send(socket_, bytes.data(), bytes.size(), MSG_NOSIGNAL)));
  }
}

void ModelProcess::receive(void* bytes, size_t size) const {
  for (size_t done = 0; done < size;) {
    done += moved(recv(socket_, static_cast<char*>(bytes) + done, size - done, MSG_WAITALL));
  }
}

}  // namespace kbqa::triton
