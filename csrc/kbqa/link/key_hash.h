#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "kbqa/link/name_file.h"

namespace kbqa {

// Where a key is stored. A change to it needs a new NameFile::kVersion.
class KeyHash {
 public:
  explicit KeyHash(std::string_view key) : KeyHash(sum(key)) {}

  uint32_t bucket(uint32_t buckets) const { return (value_ >> 32) * buckets >> 32; }
  uint64_t bits() const { return bit(8) | bit(14) | bit(20) | bit(26); }

 private:
  friend class SpanHashes;
  static constexpr uint64_t kBase = 0x9E3779B97F4A7C15;

  explicit KeyHash(uint64_t sum) : value_((sum ^ sum >> 32) * 0xBF58476D1CE4E5B9) {}

  static uint64_t extended(uint64_t sum, char byte) { return sum * kBase + uint8_t(byte); }
  static uint64_t sum(std::string_view key) {
    uint64_t sum = 0;
    for (const char byte : key) sum = extended(sum, byte);
    return sum;
  }
  uint64_t bit(int shift) const { return uint64_t(1) << (value_ >> shift & 63); }

  uint64_t value_;
};

// The KeyHash of any part of a text in constant time, since the hash is a polynomial.
class SpanHashes {
 public:
  void read(std::string_view text) {
    sums_.resize(text.size() + 1);
    uint64_t sum = 0, *out = sums_.data();
    for (const char byte : text) *++out = sum = KeyHash::extended(sum, byte);
  }

  // Of at most kLongestKey bytes.
  KeyHash of(uint32_t begin, uint32_t end) const {
    return KeyHash(sums_[end] - sums_[begin] * kPowers[end - begin]);
  }

 private:
  static constexpr auto kPowers = [] {
    std::array<uint64_t, kLongestKey + 1> powers{1};
    for (size_t i = 1; i < powers.size(); ++i) powers[i] = powers[i - 1] * KeyHash::kBase;
    return powers;
  }();

  std::vector<uint64_t> sums_;  // Of each prefix.
};

}  // namespace kbqa
