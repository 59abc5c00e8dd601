#pragma once

#include <string_view>
#include <vector>

#include "kbqa/text/normalize.h"

namespace kbqa {

struct Token {
  enum Type : uint8_t {
    kWord,
    kNumber,     // With its decimal point and its thousands separators.
    kCharacter,  // One character of a script that has no spaces.
    kSymbol,     // The + of C++.
    kClitic,     // The s of a possessive.
  };

  Span span;  // In the folded text.
  Span key;   // In Tokens::key.
  Type type;
  bool joined;  // It touches the word or number before it, as in `r2d2`.
};

// Folded text without its spaces and punctuation, so that `J. J. Abrams` and `jj abrams` have one
// key. `&` is spelt out, and two numbers stay apart.
class Tokens {
 public:
  Tokens() = default;
  Tokens(const Tokens&) = delete;  // `key` points into this object.

  // Replaces the contents and keeps the memory.
  void read(std::string_view folded);

  std::string_view text(const Token& token) const {
    return {key.data() + token.key.begin, token.key.size()};
  }

  std::string_view key;
  std::vector<Token> list;

 private:
  std::vector<char> buffer_;
};

// Where the letters that run from `at` end.
size_t end_of_word(std::string_view folded, size_t at);

}  // namespace kbqa
