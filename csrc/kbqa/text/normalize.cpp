#include "kbqa/text/normalize.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstring>

#include "kbqa/text/language.h"

namespace kbqa {
namespace {

constexpr char32_t kFirstHan = 0x3400, kLastHan = 0x9FFF;
constexpr char16_t kSimplified[kLastHan - kFirstHan + 1] = {
#include "simplified.inc"
};

bool within(char32_t code_point, char32_t first, char32_t last) {
  return code_point >= first && code_point <= last;
}

// Control characters count as spaces.
bool is_ascii_space(uint8_t byte) { return byte <= ' ' || byte == 0x7F; }

// Accents and vowel points, which people leave out. Other marks make another letter, as in kana
// and the Indic scripts, and U+0338 turns = into ≠.
bool is_optional_mark(char32_t mark) {
  return (within(mark, 0x300, 0x36F) && mark != 0x338) || within(mark, 0x591, 0x5C7) ||
         within(mark, 0x64B, 0x652) || within(mark, 0x1AB0, 0x1AFF) ||
         within(mark, 0x1DC0, 0x1DFF) || within(mark, 0xFE20, 0xFE2F);
}

// What people type for a character that Unicode does not decompose, or null.
const char32_t* typed_as(char32_t code_point) {
  // clang-format off
  switch (code_point) {
    case U'‘': case U'’': case U'‚': case U'‛': case U'′': case U'ʼ': case U'ʻ': case U'´':
      return U"'";
    case U'“': case U'”': case U'„': case U'‟': case U'″': case U'«': case U'»':
      return U"\"";
    case U'‐': case U'‒': case U'–': case U'—': case U'―': case U'−': case U'─':
      return U"-";
    case U'•': case U'‧': case U'∙': case U'⋅': case U'・':
      return U"·";
    case U'™': case U'®': return U"";
    case U'⁄': return U"/";
    case U'ø': return U"o";
    case U'ł': return U"l";
    case U'đ': case U'ð': return U"d";
    case U'ħ': return U"h";
    case U'ı': return U"i";
    case U'æ': return U"ae";
    case U'œ': return U"oe";
    case U'þ': return U"th";
    default: return nullptr;
  }
  // clang-format on
}

// Folds text, and with kOffsets records where each byte came from.
template <bool kOffsets>
class Folder {
 public:
  Folder(std::string& folded, Text* text) : folded_(folded), text_(text) {}

  void run(std::string_view typed) {
    resize(typed.size() + 4);
    const auto* bytes = reinterpret_cast<const uint8_t*>(typed.data());
    for (size_t at = 0; at < typed.size();) {
      if (bytes[at] < 0x80) {
        const size_t count = put_ascii_run(typed.substr(at));
        at += count;
        source_.begin += count;
        continue;
      }
      source_.end = source_.begin + 1;
      int32_t code_point = 0;
      const auto length = utf8proc_iterate(bytes + at, typed.size() - at, &code_point);
      at += length > 0 ? length : 1;
      fold(length > 0 ? code_point : 0xFFFD);
      ++source_.begin;
    }
    resize(size_ - (size_ > 0 && folded_[size_ - 1] == ' '));
  }

 private:
  // Folds the ASCII that `typed` starts with, and returns its length. The state is in local
  // variables, since any byte that is written might alias a member.
  size_t put_ascii_run(std::string_view typed) {
    if (size_ + typed.size() > folded_.size()) resize(2 * size_ + typed.size());
    char* const out = folded_.data();
    Span* const origin = kOffsets ? text_->origin.data() : nullptr;
    size_t size = size_;
    uint32_t source = source_.begin;
    bool after_space = size == 0 || out[size - 1] == ' ';
    for (const uint8_t byte : typed) {
      if (byte >= 0x80) break;
      const bool is_capital = within(byte, 'A', 'Z'), is_space = is_ascii_space(byte);
      out[size] = is_space ? ' ' : byte + is_capital * ('a' - 'A');
      if constexpr (kOffsets) {
        origin[size] = {source, source + 1};
        if (is_capital) text_->capital[size] = true;
      }
      size += !(is_space && after_space);
      after_space = is_space;
      ++source;
    }
    size_ = size;
    return source - source_.begin;
  }

  void fold(char32_t code_point) {
    capital_ = false;
    if (within(code_point, kFirstHan, kLastHan)) return put(code_point);
    if (put_as_typed(code_point)) return;
    const utf8proc_category_t category = utf8proc_category(code_point);
    capital_ = category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LT;
    constexpr auto kOptions = utf8proc_option_t(UTF8PROC_DECOMPOSE | UTF8PROC_COMPAT |
                                                UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);
    int32_t parts[32];  // The longest decomposition has 18.
    const auto count = utf8proc_decompose_char(code_point, parts, 32, kOptions, nullptr);
    if (count == 0) extend_last();
    for (int i = 0; i < count; ++i) put_part(parts[i]);
  }

  void put_part(char32_t part) {
    if (part < 0x80) return put_ascii(part);
    if (put_as_typed(part)) return;
    const utf8proc_category_t category = utf8proc_category(part);
    if (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_CC) return put_ascii(' ');
    const bool is_mark = category >= UTF8PROC_CATEGORY_MN && category <= UTF8PROC_CATEGORY_ME;
    if (is_mark && is_optional_mark(part)) return extend_last();
    const bool is_jamo = within(part, 0x1161, 0x11C2);
    if (!((is_mark || is_jamo) && compose(part))) put(part);
  }

  bool put_as_typed(char32_t code_point) {
    const char32_t* replacement = typed_as(code_point);
    if (!replacement) return false;
    for (; *replacement; ++replacement) put(*replacement);
    return true;
  }

  // Joins a mark to the character before it, if Unicode has one character for the two.
  bool compose(char32_t mark) {
    if (size_ == 0) return false;
    const size_t last = last_character();
    size_t at = last;
    int32_t pair[2] = {int32_t(next_code_point(folded_, at)), int32_t(mark)};
    if (utf8proc_normalize_utf32(pair, 2, utf8proc_option_t(UTF8PROC_COMPOSE | UTF8PROC_STABLE)) !=
        1) {
      return false;
    }
    const Span own = source_;
    if constexpr (kOffsets) source_.begin = text_->origin[last].begin;
    size_ = last;
    put(pair[0]);
    source_ = own;
    return true;
  }

  // A dropped accent still belongs to its letter's span.
  void extend_last() {
    if (!kOffsets || size_ == 0) return;
    for (size_t at = last_character(); at < size_; ++at) {
      text_->origin[at].end = source_.end;
    }
  }

  size_t last_character() const {
    size_t at = size_ - 1;
    while ((folded_[at] & 0xC0) == 0x80) --at;
    return at;
  }

  void put_ascii(uint8_t byte) {
    if (!is_ascii_space(byte)) return put(byte);
    if (size_ > 0 && folded_[size_ - 1] != ' ') put(' ');
  }

  [[gnu::always_inline]] void put(char32_t code_point) {
    if (within(code_point, kFirstHan, kLastHan)) code_point = kSimplified[code_point - kFirstHan];
    if (size_ + 4 > folded_.size()) resize(2 * size_ + 4);
    const size_t begin = size_;
    if (code_point < 0x80) {
      folded_[size_++] = char(code_point);
    } else {
      size_ += utf8proc_encode_char(code_point, reinterpret_cast<uint8_t*>(&folded_[size_]));
    }
    if constexpr (kOffsets) {
      for (size_t at = begin; at < size_; ++at) {
        text_->origin[at] = source_;
        if (capital_) text_->capital[at] = true;
      }
    }
  }

  void resize(size_t size) {
    folded_.resize(size);
    if constexpr (kOffsets) {
      text_->origin.resize(size);
      text_->capital.resize(size);
    }
  }

  std::string& folded_;  // Longer than `size_` until the end: writing is quicker than appending.
  size_t size_ = 0;
  Text* text_;
  Span source_;
  bool capital_ = false;
};

}  // namespace

Span Text::typed_span(Span span) const {
  return {origin[span.begin].begin, origin[span.end - 1].end};
}

std::string Text::typed_text(Span span) const {
  const Span wanted = typed_span(span);
  const auto* bytes = reinterpret_cast<const uint8_t*>(typed.data());
  size_t begin = 0, at = 0;
  for (uint32_t index = 0; index < wanted.end; ++index) {
    if (index == wanted.begin) begin = at;
    int32_t ignored = 0;
    at += std::max<ptrdiff_t>(1, utf8proc_iterate(bytes + at, typed.size() - at, &ignored));
  }
  return typed.substr(begin, at - begin);
}

Text normalize(std::string_view typed) {
  Text text{.typed = std::string(typed)};
  Folder<true>(text.folded, &text).run(typed);
  text.language = detect_language(text);
  return text;
}

std::string fold(std::string_view typed) {
  std::string folded;
  Folder<false>(folded, nullptr).run(typed);
  return folded;
}

bool is_valid_utf8(std::string_view text) {
  for (const char *at = text.data(), *end = at + text.size(); at < end;) {
    uint64_t eight = 0x80;
    if (end - at >= 8) std::memcpy(&eight, at, 8);
    if (!(eight & 0x8080808080808080)) {
      at += 8;
    } else if (!(*at & 0x80)) {
      ++at;
    } else {
      utf8proc_int32_t code_point;
      auto size = utf8proc_iterate(reinterpret_cast<const uint8_t*>(at), end - at, &code_point);
      if (size < 0) return false;
      at += size;
    }
  }
  return true;
}

bool has_han(std::string_view text) {
  for (size_t at = 0; at < text.size();) {
    if (is_han(next_code_point(text, at))) return true;
  }
  return false;
}

bool is_word_character(char32_t code_point) {
  if (code_point < 0x80) return is_digit(code_point) || within(code_point | 0x20, 'a', 'z');
  const bool unspaced = is_han(code_point) || within(code_point, 0x3040, 0x31FF) ||  // Kana.
                        within(code_point, 0xE00, 0x109F) ||  // Thai, Lao, Tibetan and Burmese.
                        within(code_point, 0x1780, 0x17FF);   // Khmer.
  if (unspaced) return false;
  const utf8proc_category_t category = utf8proc_category(code_point);
  return category >= UTF8PROC_CATEGORY_LU && category <= UTF8PROC_CATEGORY_NO;
}

}  // namespace kbqa
