#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "kbqa/store/packed.h"

// Names are stored as their characters' ranks in the table's own alphabet, and then a zero. That
// halves Chinese text.

namespace kbqa {

struct Letter {
  // What a key makes of it: the same, nothing, or it depends on its neighbours.
  enum Kind : uint8_t { kInKey, kSpace, kOther };

  char bytes[4];  // UTF-8.
  uint8_t size;
  Kind kind;
};

// Ranks below kShortRanks take one byte, those below kMediumRanks two, and the others four.
inline constexpr uint32_t kShortRanks = 224, kMediumRanks = kShortRanks + 31 * 256;

inline uint32_t take_rank(const char*& at) {
  const uint32_t lead = uint8_t(*at);
  if (lead == 255) [[unlikely]] {
    at += 4;
    return packed::load<uint32_t>(at - 4) >> 8;
  }
  if (lead < kShortRanks) return ++at, lead;
  at += 2;
  return kShortRanks + (lead - kShortRanks) * 256 + uint8_t(at[-1]);
}

class AlphabetWriter {
 public:
  void count(std::string_view text);
  // Ranks the characters that were counted. The first Letter stands for the end of a text.
  std::vector<Letter> finish();
  void put(std::string_view text, std::string& out) const;

 private:
  std::vector<uint64_t> counts_;  // By code point, as are the ranks.
  std::vector<uint32_t> ranks_;
};

}  // namespace kbqa
