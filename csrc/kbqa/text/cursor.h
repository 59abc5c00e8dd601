#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "kbqa/text/normalize.h"

namespace kbqa {

// A place in folded text. Each take... method moves on only if it succeeds; copy the cursor to try
// a longer reading.
struct Cursor {
  std::string_view text;
  size_t at = 0;

  std::string_view before() const { return text.substr(0, at); }
  std::string_view rest() const { return text.substr(at); }
  char peek(size_t ahead = 0) const { return at + ahead < text.size() ? text[at + ahead] : '\0'; }

  // A word is taken only whole.
  bool take(std::string_view wanted) {
    if (peek() != wanted[0] || !rest().starts_with(wanted) ||
        (is_ascii_letter(wanted.back()) && is_ascii_letter(peek(wanted.size())))) {
      return false;
    }
    at += wanted.size();
    return true;
  }

  // The index of the first of `choices` that comes next.
  std::optional<int> take_any(std::span<const std::string_view> choices) {
    for (size_t i = 0; i < choices.size(); ++i) {
      if (peek() == choices[i][0] && take(choices[i])) return i;
    }
    return std::nullopt;
  }

  // A whole run of `fewest` to `most` digits.
  std::optional<int> take_digits(size_t fewest, size_t most) {
    size_t count = 0;
    int value = 0;
    for (; is_digit(peek(count)); ++count) {
      if (count == most) return std::nullopt;
      value = 10 * value + (peek(count) - '0');
    }
    if (count < fewest) return std::nullopt;
    at += count;
    return value;
  }

  bool take_ordinal_ending() { return take("st") || take("nd") || take("rd") || take("th"); }
};

}  // namespace kbqa
