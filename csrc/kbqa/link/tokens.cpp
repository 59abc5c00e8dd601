#include "kbqa/link/tokens.h"

#include <utf8proc.h>

#include <algorithm>
#include <optional>

namespace kbqa {
namespace {

// Nothing for a space or a punctuation mark.
std::optional<Token::Type> type_of(char32_t code_point) {
  if (code_point < 0x80) {
    if (is_ascii_letter(code_point)) return Token::kWord;
    if (is_digit(code_point)) return Token::kNumber;
    if (code_point == '+' || code_point == '#' || code_point == '$' || code_point == '&')
      return Token::kSymbol;
    return std::nullopt;
  }
  if (is_han(code_point)) return Token::kCharacter;
  if (is_word_character(code_point)) return Token::kWord;
  const utf8proc_category_t category = utf8proc_category(code_point);
  if (category <= UTF8PROC_CATEGORY_NO) return Token::kCharacter;
  if (category == UTF8PROC_CATEGORY_SO || category == UTF8PROC_CATEGORY_SC) return Token::kSymbol;
  return std::nullopt;
}

size_t end_of_digits(std::string_view text, size_t at) {
  while (at < text.size() && is_digit(text[at])) ++at;
  return at;
}

size_t end_of_number(std::string_view text, size_t at) {
  for (at = end_of_digits(text, at); at < text.size();) {
    const size_t next = end_of_digits(text, at + 1), digits = next - at - 1;
    if (!(text[at] == '.' && digits > 0) && !(text[at] == ',' && digits == 3)) break;
    at = next;
  }
  return at;
}

}  // namespace

size_t end_of_word(std::string_view text, size_t at) {
  for (;;) {
    while (at < text.size() && is_ascii_letter(text[at])) ++at;
    if (at == text.size() || uint8_t(text[at]) < 0x80) return at;
    size_t next = at;
    if (!is_word_character(next_code_point(text, next))) return at;
    at = next;
  }
}

[[gnu::flatten]] void Tokens::read(std::string_view folded) {
  list.clear();
  if (buffer_.size() < 3 * folded.size()) buffer_.resize(3 * folded.size());
  char* const start = buffer_.data();
  char* out = start;
  for (size_t at = 0; at < folded.size();) {
    const size_t begin = at;
    const char32_t first = next_code_point(folded, at);
    std::optional<Token::Type> type = type_of(first);
    if (!type) continue;
    const Token* previous = list.empty() ? nullptr : &list.back();
    const bool after_word = previous && previous->type <= Token::kNumber;
    const bool joined = after_word && type <= Token::kNumber && previous->span.end == begin;
    if (type == Token::kNumber && after_word && previous->type == Token::kNumber) *out++ = '-';

    const char* const key_begin = out;
    if (first == '&') {
      type = Token::kWord;
      out = std::copy_n("and", 3, out);
    } else if (type == Token::kNumber) {
      at = end_of_number(folded, at);
      out = std::remove_copy(folded.begin() + begin, folded.begin() + at, out, ',');
    } else {
      // Most words are ASCII, and are copied as their end is looked for.
      size_t copied = begin;
      for (; copied < folded.size() && is_ascii_letter(folded[copied]); ++copied) {
        *out++ = folded[copied];
      }
      if (type == Token::kWord) at = end_of_word(folded, std::max(at, copied));
      for (; copied < at; ++copied) *out++ = folded[copied];
    }
    if (first == 's' && at == begin + 1 && previous && folded[begin - 1] == '\'' &&
        folded[begin - 2] != ' ') {
      type = Token::kClitic;
    }
    list.emplace_back(Span(begin, at), Span(key_begin - start, out - start), *type, joined);
  }
  key = {start, out};
}

}  // namespace kbqa
