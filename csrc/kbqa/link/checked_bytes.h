#pragma once

#include <atomic>
#include <string>
#include <string_view>
#include <vector>

#include "kbqa/link/name_file.h"

namespace kbqa {

[[noreturn]] void throw_damaged_names(const std::string& file);

// Bytes whose chunks are compared with their checksums as they are first read, so that opening a
// large file takes no longer than a small one. Any number of threads may read them.
class CheckedBytes {
 public:
  CheckedBytes() = default;
  CheckedBytes(std::string_view bytes, const uint64_t* checksums, std::string file);

  template <typename Item>
  const Item* read(uint64_t offset, size_t count) const {
    const size_t first = offset / kChunkBytes, last = (offset + count * sizeof(Item)) / kChunkBytes;
    if (first != last || !is_checked_[first].load(std::memory_order_relaxed)) [[unlikely]] {
      check(first, last);
    }
    return reinterpret_cast<const Item*>(bytes_.data() + offset);
  }

  void prefetch(uint64_t offset) const { __builtin_prefetch(bytes_.data() + offset); }

 private:
  void check(size_t first, size_t last) const;

  std::string_view bytes_;
  const uint64_t* checksums_ = nullptr;
  std::string file_;
  mutable std::vector<std::atomic<bool>> is_checked_;
};

}  // namespace kbqa
