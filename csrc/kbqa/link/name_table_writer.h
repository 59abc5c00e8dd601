#pragma once

#include <deque>
#include <string>

#include "kbqa/link/alphabet.h"
#include "kbqa/link/name_output.h"
#include "kbqa/link/tokens.h"

namespace kbqa {

// Groups folded names by their keys and writes them as a names.bin.
class NameTableWriter {
 public:
  void add(std::string_view folded, Bearer bearer);
  void write(NameOutput& output);

 private:
  struct Name {
    uint64_t digits;     // Eight bytes of the key, so that sorting seldom reads the text.
    const char* stored;  // A Bearer, the text's length in one byte, and the text.

    const Bearer& bearer() const { return *reinterpret_cast<const Bearer*>(stored); }
    std::string_view text() const {
      return {stored + sizeof(Bearer) + 1, uint8_t(stored[sizeof(Bearer)])};
    }
  };
  using Iterator = std::deque<Name>::iterator;

  uint64_t key_digits(std::string_view folded, size_t depth);
  void put_sorted(Iterator first, Iterator last, size_t depth);
  void put_key(Iterator first, Iterator last);

  std::deque<std::string> blocks_;
  std::deque<Name> names_;
  size_t text_bytes_ = 0;
  Tokens tokens_;
  AlphabetWriter alphabet_;
  std::string records_, body_;  // The records are in order of their keys.
};

}  // namespace kbqa
