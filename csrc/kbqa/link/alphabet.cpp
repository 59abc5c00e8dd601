#include "kbqa/link/alphabet.h"

#include <utf8proc.h>

#include <algorithm>

#include "kbqa/text/normalize.h"

namespace kbqa {
namespace {

Letter::Kind kind_of(char32_t code_point) {
  if (code_point == ' ') return Letter::kSpace;
  const bool is_letter = is_word_character(code_point) && !is_digit(code_point);
  return is_letter || is_han(code_point) ? Letter::kInKey : Letter::kOther;
}

}  // namespace

void AlphabetWriter::count(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    const char32_t code_point = next_code_point(text, at);
    if (code_point >= counts_.size()) counts_.resize(code_point + 1);
    ++counts_[code_point];
  }
}

std::vector<Letter> AlphabetWriter::finish() {
  std::vector<char32_t> used;
  for (char32_t code_point = 0; code_point < counts_.size(); ++code_point) {
    if (counts_[code_point] > 0) used.push_back(code_point);
  }
  std::ranges::stable_sort(used, std::greater(), [&](char32_t one) { return counts_[one]; });
  ranks_.resize(counts_.size());
  std::vector<Letter> letters(1);
  for (const char32_t code_point : used) {
    ranks_[code_point] = letters.size();
    Letter& letter = letters.emplace_back();
    letter.size = utf8proc_encode_char(code_point, reinterpret_cast<uint8_t*>(letter.bytes));
    letter.kind = kind_of(code_point);
  }
  return letters;
}

void AlphabetWriter::put(std::string_view text, std::string& out) const {
  for (size_t at = 0; at < text.size();) {
    const uint32_t rank = ranks_[next_code_point(text, at)];
    if (rank < kShortRanks) {
      out += char(rank);
    } else if (rank < kMediumRanks) {
      out += char(kShortRanks + (rank - kShortRanks) / 256);
      out += char(rank - kShortRanks);
    } else {
      packed::put<uint32_t>(out, rank << 8 | 255);
    }
  }
  out += '\0';
}

}  // namespace kbqa
