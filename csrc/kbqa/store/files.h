#pragma once

// The files of an index, other than its RocksDB and its names.

#include <cstdint>
#include <string>

#include "kbqa/store/schema.h"

namespace kbqa {

// Raise it with any change to what an index holds, the names' file included.
inline constexpr int kIndexVersion = 2;

[[noreturn]] void throw_damaged(const std::string& folder, const std::string& cause);

// Says which subfolder holds the graph, and how much of its update log counts. Replacing this one
// file is what commits a build or an update.
class Manifest {
 public:
  // Checks the version, and that no file of the graph is missing or cut short.
  explicit Manifest(const std::string& index);
  Manifest(const Manifest&) = delete;
  ~Manifest();

  bool is_current() const;

  std::string folder;
  uint64_t update_bytes = 0;

 private:
  void read(const std::string& index);

  std::string path_;
  int descriptor_;  // Held open so that no later manifest gets the same inode.
  uint64_t device_ = 0, inode_ = 0;
};

// The part of the update log that the manifest counts.
std::string read_updates(const std::string& folder, uint64_t size);

std::string encode_schema(const Schema& schema);
Schema read_schema(const std::string& folder);

}  // namespace kbqa
