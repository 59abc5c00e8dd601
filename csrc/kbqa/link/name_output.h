#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "kbqa/link/name_file.h"

namespace kbqa {

// Lays sections out one after another, and passes their bytes on to a file or a string.
class NameOutput {
 public:
  explicit NameOutput(std::function<void(std::string_view)> sink) : sink_(std::move(sink)) {}

  // Adds to the section that is being written.
  template <typename Items>
  void append(const Items& items) {
    put(bytes_of(items));
  }

  Section end_section();

  template <typename Items>
  Section section(const Items& items) {
    append(items);
    return end_section();
  }

  // Ends the file with its checksums and `file`.
  void finish(NameFile file);

 private:
  template <typename Items>
  static std::string_view bytes_of(const Items& items) {
    return {reinterpret_cast<const char*>(std::data(items)), std::span(items).size_bytes()};
  }

  void put(std::string_view bytes);
  void end_chunk();

  std::function<void(std::string_view)> sink_;
  uint64_t start_ = 0, size_ = 0;
  std::string chunk_;
  std::vector<uint64_t> checksums_;
};

// What NameFile::checksum must be.
uint64_t checksum_of(const NameFile& file);

}  // namespace kbqa
