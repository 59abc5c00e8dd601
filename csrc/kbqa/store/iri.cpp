#include "kbqa/store/iri.h"

#include <arpa/inet.h>

#include <algorithm>
#include <charconv>

#include "kbqa/text/normalize.h"

namespace kbqa {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_letter(char32_t c) { return is_ascii_letter(c | 32); }

bool is_unreserved(char32_t c) {
  if (c < 128) return is_letter(c) || is_digit(c) || c == '-' || c == '.' || c == '_' || c == '~';
  return (c >= 0xA0 && c <= 0xD7FF) || (c >= 0xF900 && c <= 0xFDCF) ||
         (c >= 0xFDF0 && c <= 0xFFEF) ||
         ((c & 0xFFFF) <= 0xFFFD &&
          ((c >= 0x10000 && c < 0xE0000) || (c >= 0xE1000 && c < 0xF0000)));
}

// The byte that `%XX` at the start of the text stands for, or -1.
int escaped_byte(std::string_view text) {
  uint8_t byte = 0;
  bool whole = text.size() >= 3 && text[0] == '%' &&
               std::from_chars(&text[1], &text[1] + 2, byte, 16).ptr == &text[1] + 2;
  return whole ? byte : -1;
}

bool is_component(std::string_view text, std::string_view extra, bool private_use = false) {
  for (size_t at = 0; at < text.size();) {
    if (text[at] == '%') {
      if (escaped_byte(text.substr(at)) < 0) return false;
      at += 3;
      continue;
    }
    char32_t c = next_code_point(text, at);
    if (is_unreserved(c)) continue;
    bool allowed =
        c < 128 ? extra.find(c) != npos || std::string_view("!$&'()*+,;=").find(c) != npos
                : private_use &&
                      ((c >= 0xE000 && c <= 0xF8FF) || (c >= 0xF0000 && (c & 0xFFFF) <= 0xFFFD));
    if (!allowed) return false;
  }
  return true;
}

// Removes the first `mark` and what follows from the text, and returns what followed.
std::string_view cut(std::string_view& text, char mark) {
  size_t at = text.find(mark);
  std::string_view tail = at == npos ? "" : text.substr(at + 1);
  text = text.substr(0, at);
  return tail;
}

bool is_authority(std::string_view host) {
  if (size_t at = host.find('@'); at != npos) {
    if (!is_component(host.substr(0, at), ":")) return false;
    host.remove_prefix(at + 1);
  }
  if (host.starts_with('[')) {
    size_t end = host.find(']');
    in6_addr address;
    if (end == npos || inet_pton(AF_INET6, std::string(host, 1, end - 1).c_str(), &address) != 1) {
      return false;
    }
    host.remove_prefix(end + 1);
    if (!host.empty() && host[0] != ':') return false;
  }
  std::string_view port = cut(host, ':');
  return is_component(host, "") && std::ranges::all_of(port, is_digit);
}

}  // namespace

bool has_scheme(std::string_view text) {
  auto end = std::ranges::find_if_not(
      text, [](char c) { return is_letter(c) || is_digit(c) || c == '+' || c == '-' || c == '.'; });
  return end != text.end() && *end == ':' && is_letter(text[0]);
}

bool is_valid_iri(std::string_view text) {
  if (!has_scheme(text)) return false;
  text.remove_prefix(text.find(':') + 1);
  if (!is_component(cut(text, '#'), ":@/?") || !is_component(cut(text, '?'), ":@/?", true)) {
    return false;
  }
  if (!text.starts_with("//")) return is_component(text, ":@/");
  text.remove_prefix(2);
  return is_component(cut(text, '/'), ":@/") && is_authority(text);
}

std::string percent_encode(std::string_view text) {
  std::string out;
  for (size_t at = 0; at < text.size();) {
    size_t begin = at;
    char32_t c = next_code_point(text, at);
    bool plain = is_unreserved(c) || c == '/' || c == ':' || c == '+';
    for (uint8_t byte : text.substr(begin, at - begin)) {
      if (plain) {
        out += byte;
      } else {
        out += {'%', "0123456789ABCDEF"[byte >> 4], "0123456789ABCDEF"[byte & 15]};
      }
    }
  }
  return out;
}

std::string percent_decode(std::string_view text) {
  if (text.find('%') == npos) return std::string(text);
  std::string out;
  for (size_t at = 0; at < text.size();) {
    int byte = escaped_byte(text.substr(at));
    out += byte < 0 ? text[at] : byte;
    at += byte < 0 ? 1 : 3;
  }
  return is_valid_utf8(out) ? out : std::string(text);
}

bool is_path(std::string_view iri) {
  return iri.starts_with('/') || iri.starts_with('#') || iri.starts_with("urn:") ||
         (has_scheme(iri) && iri.substr(iri.find(':')).starts_with(":/"));
}

std::string_view last_part(std::string_view iri) {
  if (!is_path(iri)) return iri;
  std::string_view path = iri.substr(0, iri.find_last_not_of("/#") + 1);
  std::string_view part =
      path.substr(path.find_last_of(iri.starts_with("urn:") ? "/#:" : "/#") + 1);
  return part.empty() ? iri : part;
}

}  // namespace kbqa
