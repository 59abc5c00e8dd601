#pragma once

#include <cstring>
#include <optional>
#include <string_view>

#include "kbqa/link/alphabet.h"
#include "kbqa/link/name_file.h"

// A spelling is one folded name. Its record is the size of the rest, its text in the alphabet, and
// two varints for each of its bearers, the best known first.

namespace kbqa {

inline void put_bearer(std::string& out, Bearer bearer) {
  packed::put_varint(out, bearer.node);
  packed::put_varint(out, uint32_t(bearer.degree) << 2 | bearer.kind);
}

class Bearers {
 public:
  Bearers(const char* begin, const char* end) : at_(begin), end_(end) {}

  std::optional<Bearer> take() {
    if (at_ == end_) return std::nullopt;
    const NodeId node = packed::take_varint(at_);
    const uint32_t rest = packed::take_varint(at_);
    return Bearer{node, rest >> 2, rest & 3};
  }

 private:
  const char *at_, *end_;
};

// A record, or the end of one, with its text decoded.
class Spelling {
 public:
  // `body` is the record without its size.
  Spelling(std::string_view body, const Letter* alphabet) : end_(body.end()) {
    const char* at = body.data();
    char* out = text_;
    while (const uint32_t rank = take_rank(at)) {
      const Letter letter = alphabet[rank];
      std::memcpy(out, letter.bytes, sizeof letter.bytes);
      out += letter.size;
    }
    size_ = out - text_;
    bearers_ = at;
  }

  std::string_view text() const { return {text_, size_}; }
  Bearers bearers() const { return {bearers_, end_}; }

 private:
  char text_[kLongestName + sizeof Letter::bytes];
  size_t size_;
  const char *bearers_, *end_;
};

}  // namespace kbqa
