#include "kbqa/link/checked_bytes.h"

#include "kbqa/error.h"
#include "kbqa/store/packed.h"

namespace kbqa {

void throw_damaged_names(const std::string& file) {
  throw Error(file + " is cut short or damaged: build the index again.");
}

CheckedBytes::CheckedBytes(std::string_view bytes, const uint64_t* checksums, std::string file)
    : bytes_(bytes),
      checksums_(checksums),
      file_(std::move(file)),
      is_checked_(bytes.size() / kChunkBytes + 1) {}

void CheckedBytes::check(size_t first, size_t last) const {
  for (size_t chunk = first; chunk <= last; ++chunk) {
    if (is_checked_[chunk].load(std::memory_order_relaxed)) continue;
    if (packed::hash(bytes_.substr(chunk * kChunkBytes, kChunkBytes)) != checksums_[chunk]) {
      throw_damaged_names(file_);
    }
    is_checked_[chunk].store(true, std::memory_order_relaxed);
  }
}

}  // namespace kbqa
