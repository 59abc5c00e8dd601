#include "kbqa/link/name_output.h"

#include <algorithm>
#include <cstddef>

#include "kbqa/store/packed.h"

namespace kbqa {

Section NameOutput::end_section() {
  const Section section{start_, size_ - start_};
  put(std::string_view("\0\0\0\0\0\0\0", -size_ % 8));
  start_ = size_;
  return section;
}

void NameOutput::finish(NameFile file) {
  end_chunk();
  file.checksums = {size_, bytes_of(checksums_).size()};
  file.size = size_ + file.checksums.size + sizeof file;
  file.checksum = checksum_of(file);
  sink_(bytes_of(checksums_));
  sink_(bytes_of(std::span(&file, 1)));
}

void NameOutput::put(std::string_view bytes) {
  size_ += bytes.size();
  while (!bytes.empty()) {
    const size_t taken = std::min(bytes.size(), kChunkBytes - chunk_.size());
    chunk_ += bytes.substr(0, taken);
    bytes.remove_prefix(taken);
    if (chunk_.size() == kChunkBytes) end_chunk();
  }
}

void NameOutput::end_chunk() {
  checksums_.push_back(packed::hash(chunk_));
  sink_(chunk_);
  chunk_.clear();
}

uint64_t checksum_of(const NameFile& file) {
  return packed::hash({reinterpret_cast<const char*>(&file), offsetof(NameFile, checksum)});
}

}  // namespace kbqa
