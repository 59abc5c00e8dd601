#include "kbqa/build/line_reader.h"

#include <utf8proc.h>

#include <charconv>

#include "kbqa/store/term.h"

namespace kbqa {
namespace {

constexpr auto npos = std::string_view::npos;

bool is_alphanumeric(char c) { return is_ascii_letter(c | 32) || is_digit(c); }

std::string_view take_while(std::string_view& text, auto holds) {
  std::string_view taken = text.substr(0, std::ranges::find_if_not(text, holds) - text.begin());
  text.remove_prefix(taken.size());
  return taken;
}

void skip_spaces(std::string_view& text) {
  take_while(text, [](char c) { return c == ' ' || c == '\t'; });
}

bool take(std::string_view& text, std::string_view start) {
  if (!text.starts_with(start)) return false;
  text.remove_prefix(start.size());
  return true;
}

// Takes `\uXXXX` or `\UXXXXXXXX`.
bool take_code(std::string_view& text, uint32_t& code) {
  size_t size = text.starts_with("\\u") ? 6 : text.starts_with("\\U") ? 10 : npos;
  if (size > text.size() ||
      std::from_chars(text.data() + 2, text.data() + size, code, 16).ptr != text.data() + size) {
    return false;
  }
  text.remove_prefix(size);
  return true;
}

// Replaces the text with its meaning, kept in `buffer`. In an IRI a stray backslash stays as it is.
bool unescape(std::string_view& text, std::string& buffer, bool is_iri) {
  if (text.find('\\') == npos) return true;
  buffer.clear();
  while (true) {
    buffer += take_while(text, [](char c) { return c != '\\'; });
    if (text.empty()) break;
    if (uint32_t code, low; take_code(text, code)) {
      // Java and JavaScript write a character beyond U+FFFF as two surrogates.
      if (code >> 10 == 0x36 && take_code(text, low) && low >> 10 == 0x37) {
        code = 0x10000 + ((code & 1023) << 10 | (low & 1023));
      }
      if (!utf8proc_codepoint_valid(code)) return false;
      uint8_t bytes[4];
      buffer.append(reinterpret_cast<char*>(bytes), utf8proc_encode_char(code, bytes));
    } else if (is_iri) {
      buffer += '\\';
      text.remove_prefix(1);
    } else {
      size_t which = std::string_view("tbnrf\"'\\").find(text[1]);
      if (which == npos) return false;
      buffer += "\t\b\n\r\f\"'\\"[which];
      text.remove_prefix(2);
    }
  }
  text = buffer;
  return true;
}

const char* take_iri(std::string_view& line, std::string& buffer, std::string_view& iri) {
  if (line.starts_with("<<")) return "quoted triples (RDF-star) are not supported";
  size_t end = line.find('>');
  iri = line.substr(1, end - 1);
  // Otherwise a lost `>` would join two terms into one, and read a quad as a wrong triple.
  size_t open = iri.find('<');
  if (end == npos || (open != npos && (iri[open - 1] == ' ' || iri[open - 1] == '\t'))) {
    return "an IRI has no closing >";
  }
  line.remove_prefix(end + 1);
  return unescape(iri, buffer, true) ? nullptr : "an IRI has an invalid escape";
}

}  // namespace

void LineReader::feed(std::string_view bytes) {
  size_t first = bytes.find('\n'), last = bytes.rfind('\n');
  if (first != npos) {
    read_lines(unfinished_.append(bytes.substr(0, first + 1)));
    read_lines(bytes.substr(first + 1, last - first));
    unfinished_.clear();
  }
  unfinished_ += bytes.substr(last + 1);
}

void LineReader::read_lines(std::string_view lines) {
  bool all_valid = is_valid_utf8(lines);
  while (!lines.empty()) {
    std::string_view whole = lines.substr(0, lines.find('\n'));
    lines.remove_prefix(whole.size() + 1);
    // A carriage return ends a line too, with or without a line feed.
    do {
      std::string_view line = whole.substr(0, whole.find('\r'));
      whole.remove_prefix(std::min(whole.size(), line.size() + 1));
      ++number_;
      const char* cause = all_valid || is_valid_utf8(line)
                              ? read_statement(line)
                              : "it is not UTF-8 (name the file's encoding with --encoding)";
      if (cause) bad_line_(number_, cause);
    } while (!whole.empty());
  }
}

const char* LineReader::read_statement(std::string_view& line) {
  take(line, "\xEF\xBB\xBF");
  skip_spaces(line);
  if (line.empty() || line[0] == '#') return nullptr;
  if (line[0] == '@') return "this is Turtle, which --format ttl reads";
  for (int place = 0; place < 4; ++place) {
    if (place == 3 && !line.starts_with('<') && !line.starts_with("_:")) break;
    if (line.empty() || line[0] == '.') return "the triple has fewer than three terms";
    if (place < 2 && line[0] == '"') return "only the object can be a literal";
    if (place == 1 && line[0] == '_') return "the relation can't be a blank node";
    keys_[place].clear();
    if (const char* cause = read_term(line, keys_[place])) return cause;
    skip_spaces(line);
  }
  if (!take(line, ".")) return "a full stop was expected after the triple";
  skip_spaces(line);
  if (!line.empty() && line[0] != '#') return "there is text after the full stop";
  triples_.add(keys_[0], keys_[1], keys_[2]);
  return nullptr;
}

const char* LineReader::read_term(std::string_view& line, std::string& key) {
  if (line[0] == '"') return read_literal(line, key);
  if (line[0] == '<') {
    std::string_view iri;
    const char* cause = take_iri(line, iri_, iri);
    if (!cause) term::put_iri(key, iri);
    return cause;
  }
  if (!take(line, "_:")) return "a term starts with none of <, \" and _:";
  std::string_view rest = line;
  std::string_view label = take_while(rest, [](char c) {
    return is_alphanumeric(c) || c & 0x80 || c == '_' || c == '-' || c == '.' || c == ':';
  });
  label = label.substr(0, label.find_last_not_of('.') + 1);
  if (label.empty()) return "a blank node has no label";
  line.remove_prefix(label.size());
  term::put_blank(key, label, scope_);
  if (!label_prefix_.empty() && label.size() >= 24 && label.size() <= 32 &&
      label.find_first_not_of("0123456789abcdef") == npos) {
    NodeId number = random_labels_.intern(key, layout::hash_of(key));
    key.clear();
    term::put_blank(key, label_prefix_ + std::to_string(number), scope_);
  }
  return nullptr;
}

const char* LineReader::read_literal(std::string_view& line, std::string& key) {
  size_t end = 1;
  while (end < line.size() && line[end] != '"') end += line[end] == '\\' ? 2 : 1;
  if (end >= line.size()) return "a literal has no closing quote";
  std::string_view text = line.substr(1, end - 1), language, datatype;
  if (!unescape(text, text_, false)) return "a literal has an invalid escape";
  line.remove_prefix(end + 1);
  skip_spaces(line);
  if (take(line, "@")) {
    language = take_while(line, [](char c) { return is_alphanumeric(c) || c == '-' || c == '_'; });
    if (language.empty() || !(language[0] & 64) || language[0] == '_' ||
        !is_alphanumeric(language.back())) {
      return "a language tag is malformed";
    }
  } else if (take(line, "^^")) {
    skip_spaces(line);
    if (!line.starts_with('<')) return "a datatype is not an IRI in angle brackets";
    if (const char* cause = take_iri(line, iri_, datatype)) return cause;
  }
  term::put_literal(key, text, language, datatype);
  return nullptr;
}

}  // namespace kbqa
