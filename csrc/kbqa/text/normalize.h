#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace kbqa {

enum class Language : uint8_t { kEnglish, kChinese };

// A half-open range of bytes in normalised text.
struct Span {
  uint32_t begin = 0, end = 0;

  uint32_t size() const { return end - begin; }
  bool overlaps(Span other) const { return begin < other.end && other.begin < end; }
  bool operator==(const Span&) const = default;
};

// Text in the one form that names and questions are compared in: NFKC, case folded, without
// accents, in simplified characters, with single spaces. Punctuation stays.
struct Text {
  std::string typed;
  std::string folded;
  // For each byte of `folded`, the code points of `typed` that it came from.
  std::vector<Span> origin;
  // For each byte of `folded`, whether it was typed as a capital.
  std::vector<bool> capital;
  Language language = Language::kEnglish;

  std::string_view view(Span span) const {
    return std::string_view(folded).substr(span.begin, span.size());
  }
  // The code points of `typed` that a non-empty span came from, and their text.
  Span typed_span(Span span) const;
  std::string typed_text(Span span) const;
};

Text normalize(std::string_view typed);

// The same as normalize(typed).folded, without the cost of the offsets.
std::string fold(std::string_view typed);

bool is_valid_utf8(std::string_view text);

// Decodes the code point at `at` in valid UTF-8, and moves `at` past it.
inline char32_t next_code_point(std::string_view text, size_t& at) {
  const auto lead = static_cast<uint8_t>(text[at++]);
  if (lead < 0x80) return lead;
  int rest = lead < 0xE0 ? 1 : lead < 0xF0 ? 2 : 3;
  char32_t code_point = lead & (0x3F >> rest);
  for (; rest > 0 && at < text.size(); --rest) code_point = code_point << 6 | (text[at++] & 0x3F);
  return code_point;
}

inline bool is_han(char32_t code_point) {
  return (code_point >= 0x3400 && code_point <= 0x9FFF) || code_point == U'〇' ||
         code_point == U'々' || (code_point >= 0xF900 && code_point <= 0xFAFF) ||
         (code_point >= 0x20000 && code_point <= 0x323AF);
}

bool has_han(std::string_view text);

inline bool is_ascii_letter(char32_t folded) { return folded >= 'a' && folded <= 'z'; }
inline bool is_digit(char32_t code_point) { return code_point >= '0' && code_point <= '9'; }

// A letter or digit of a script that puts spaces between its words.
bool is_word_character(char32_t code_point);

}  // namespace kbqa
