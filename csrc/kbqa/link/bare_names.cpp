#include "kbqa/link/bare_names.h"

#include <algorithm>
#include <utility>

#include "kbqa/text/normalize.h"

namespace kbqa {
namespace {

using Pair = std::pair<std::string_view, std::string_view>;

constexpr Pair kQuotes[] = {{"\"", "\""}, {"'", "'"},   {"《", "》"}, {"〈", "〉"},
                            {"<", ">"},   {"「", "」"}, {"『", "』"}};
constexpr Pair kBrackets[] = {{"(", ")"}, {"[", "]"}, {"【", "】"}};
// A full stop, ! and ? can end a name, and the key ignores them anyway.
constexpr std::string_view kStray[] = {" ", "_", ",", ";", ":", "。", "、"};

// Where the bracket that the name's last one closes was opened.
size_t opening(std::string_view name, const Pair& brackets) {
  int depth = 0;
  for (size_t at = name.size(); at-- > 0;) {
    const std::string_view rest = name.substr(at);
    if (rest.starts_with(brackets.second)) ++depth;
    if (rest.starts_with(brackets.first) && --depth == 0) return at;
  }
  return name.npos;
}

// The Chinese title of a name that gives its original too: `阿甘正传 forrest gump`.
std::string_view chinese_title(std::string_view name) {
  size_t at = 0, characters = 0;
  for (size_t next = 0; next < name.size() && is_han(next_code_point(name, next)); ++characters) {
    at = next;
  }
  // Two characters before a model's name are more often a brand.
  if (characters < 3 || name.size() < at + 4 || name[at] != ' ') return {};
  size_t after = at + 1;
  return next_code_point(name, after) >= 'a' ? name.substr(0, at) : std::string_view();
}

}  // namespace

std::string_view trim_name(std::string_view name) {
  const auto is_plain = [](char byte) { return is_ascii_letter(byte) || is_digit(byte); };
  if (!name.empty() && name.front() != ' ' && is_plain(name.back())) return name;
  for (size_t before = 0; before != name.size();) {
    before = name.size();
    if (name.starts_with(' ')) name.remove_prefix(1);
    for (const std::string_view stray : kStray) {
      if (name.ends_with(stray)) name.remove_suffix(stray.size());
    }
    for (const auto& [open, close] : kQuotes) {
      if (name.size() > open.size() + close.size() && name.starts_with(open) &&
          name.find(close, open.size()) == name.size() - close.size()) {
        name = name.substr(open.size(), name.size() - open.size() - close.size());
      }
    }
  }
  return name;
}

std::string_view without_qualifier(std::string_view name) {
  for (const Pair& brackets : kBrackets) {
    if (!name.ends_with(brackets.second)) continue;
    const size_t at = opening(name, brackets);
    return at == name.npos ? std::string_view() : trim_name(name.substr(0, at));
  }
  if (const std::string_view title = chinese_title(name); !title.empty()) return title;
  // A list or a sentence has more commas, or more words after its one.
  const size_t comma = name.find(',');
  if (comma == name.npos || comma < 3 || !name.substr(comma).starts_with(", ")) return {};
  const std::string_view rest = name.substr(comma + 2);
  const bool is_qualifier =
      rest.find_first_of(",0123456789") == rest.npos && std::ranges::count(rest, ' ') <= 2;
  return is_qualifier ? trim_name(name.substr(0, comma)) : std::string_view();
}

}  // namespace kbqa
