#pragma once

#include <cstdint>
#include <span>
#include <string_view>

namespace kbqa {

// A hash set of a few hundred words at most, filled by the compiler, for tests that every word of a
// question takes. It compares their first eight bytes.
class ShortWords {
 public:
  // `words` has a space after each.
  constexpr explicit ShortWords(std::string_view words) {
    for (size_t end; (end = words.find(' ')) != words.npos; words.remove_prefix(end + 1)) {
      add(packed(words.substr(0, end)));
    }
  }

  constexpr explicit ShortWords(std::span<const std::string_view> words) {
    for (const std::string_view word : words) add(packed(word));
  }

  constexpr ShortWords operator+(ShortWords others) const {
    for (const uint64_t word : slots_) others.add(word);
    return others;
  }

  bool contains(std::string_view word) const { return slots_[slot(packed(word))] != 0; }

 private:
  static constexpr uint64_t packed(std::string_view word) {
    uint64_t bytes = 0;
    for (const char byte : word.substr(0, 8)) bytes = bytes << 8 | uint8_t(byte);
    return bytes;
  }

  constexpr size_t slot(uint64_t word) const {
    size_t at = word * 0x9E3779B97F4A7C15 >> 55;
    while (slots_[at] != 0 && slots_[at] != word) at = (at + 1) % 512;
    return at;
  }

  constexpr void add(uint64_t word) { slots_[slot(word)] = word; }

  uint64_t slots_[512] = {};
};

}  // namespace kbqa
