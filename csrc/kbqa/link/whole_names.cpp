#include "kbqa/link/whole_names.h"

#include <algorithm>
#include <charconv>

#include "kbqa/text/dates.h"

namespace kbqa {
namespace {

constexpr float kRespelt = 0.95, kPlural = 0.9;

// Finds the runs of tokens whose keys a table may have.
class SpanFinder {
 public:
  // A place in the question's key where a name may end.
  struct End {
    const Token* token;
    uint32_t at;
    bool is_plural;  // It is before the token's s or es.
  };

  struct Run {
    const Token* first;
    const End* end;
    KeyHash hash;
  };

  // Inlined, it would look its thread's address up again and again.
  [[gnu::noinline]] std::span<const Run> run(const TokenizedText& question,
                                             const NameTable& table) {
    hashes_.read(question.tokens.key);
    find_ends(question);
    // Each step is taken for every run before the next, so that their cache misses overlap.
    runs_.clear();
    auto first_end = ends_.begin();
    for (const Token& first : question.tokens.list) {
      if (first.type == Token::kClitic || is_inside_word(question, &first)) continue;
      while (first_end->token < &first) ++first_end;
      const uint32_t begin = first.key.begin, farthest = begin + table.longest_key();
      for (auto end = first_end; end != ends_.end() && end->at <= farthest; ++end) {
        const KeyHash hash = hashes_.of(begin, end->at);
        table.prefetch_filter(hash);
        runs_.emplace_back(&first, &*end, hash);
      }
    }
    size_t count = 0;
    for (const Run& run : runs_) {
      runs_[count] = run;
      count += table.may_have(run.hash);
    }
    for (size_t i = 0; i < count; ++i) table.prefetch_spellings(runs_[i].hash);
    return {runs_.data(), count};
  }

 private:
  // Chinese runs a model's name into its number, but in English `r2d2` is one word.
  static bool is_inside_word(const TokenizedText& question, const Token* token) {
    return token != std::to_address(question.tokens.list.end()) && token->joined &&
           question.text->language == Language::kEnglish;
  }

  void find_ends(const TokenizedText& question) {
    ends_.clear();
    for (const Token& token : question.tokens.list) {
      if (is_inside_word(question, &token + 1)) continue;
      const std::string_view word = question.tokens.text(token);
      if (word.size() > 3 && word.ends_with('s') && !question.is_function[token.span.begin]) {
        if (word.size() > 4 && word.ends_with("es"))
          ends_.emplace_back(&token, token.key.end - 2, true);
        ends_.emplace_back(&token, token.key.end - 1, true);
      }
      ends_.emplace_back(&token, token.key.end, false);
    }
  }

  SpanHashes hashes_;
  std::vector<End> ends_;
  std::vector<Run> runs_;
};

// The span of the question that is exactly `name`, given the span without its outer punctuation.
std::optional<Span> exact_span(std::string_view folded, Span core, std::string_view name) {
  const size_t lead = name.find(folded.substr(core.begin, core.size()));
  if (lead > core.begin || folded.substr(core.begin - lead, name.size()) != name) return {};
  return Span{uint32_t(core.begin - lead), uint32_t(core.begin - lead + name.size())};
}

// Whether tokens have a name's key only by chance, as `is a` has that of `Isa`, and 5 that of -5.
bool is_accident(const TokenizedText& question, const Token& first, const Token& last,
                 std::string_view name) {
  if (name[0] == '-' && first.type == Token::kNumber) return true;
  if (&first == &last) return false;
  thread_local Tokens own;
  own.read(name);
  const auto is_glued = [&](const Token& typed, const Token& written) {
    return typed.type == Token::kWord && question.is_function[typed.span.begin] &&
           written.key.size() > typed.key.size() &&
           (typed.key.size() > 1 || last.key.end - first.key.begin > 2u + (&last - &first));
  };
  return is_glued(first, own.list.front()) || is_glued(last, own.list.back());
}

std::string padded(int number) { return (number < 10 ? "0" : "") + std::to_string(number); }

// The usual ways for a graph to write a quantity.
std::vector<std::string> spellings_of(const Quantity& quantity, const Text& text) {
  std::vector<std::string> spellings;
  if (quantity.is_number && !quantity.is_ordinal) {
    char digits[32];
    const auto [end, error] =
        std::to_chars(digits, std::end(digits), quantity.number, std::chars_format::fixed);
    if (error != std::errc()) return {};
    const std::string number(digits, end);
    spellings = {number, number + (number.find('.') == number.npos ? ".0" : "0")};
    if (quantity.unit.size() > 0)
      spellings.push_back(number + std::string(text.view(quantity.unit)));
    if (quantity.is_date) spellings.push_back(number + "年");
  }
  const double length = quantity.end_day - quantity.first_day;
  if (!quantity.is_date || length > 100) return spellings;
  const int first = int(quantity.first_day), month = first / 100 % 100, day = first % 100;
  const std::string y = std::to_string(first / 10000), name(kMonths[month - 1]);
  const std::pair<std::string, std::string> forms[] = {
      {padded(month), padded(day)}, {std::to_string(month), std::to_string(day)}};
  for (const auto& [m, d] : forms) {
    if (day == 0) {
      spellings.insert(spellings.end(), {y + "-" + m, y + "年" + m + "月", name + y});
    } else {
      const std::string iso = y + "-" + m + "-" + d;
      spellings.insert(spellings.end(),
                       {iso, iso + "t00:00:00", iso + "t00:00:00z", y + "." + m + "." + d,
                        y + "年" + m + "月" + d + "日", name + d + " " + y, d + name + y});
    }
  }
  return spellings;
}

}  // namespace

void find_whole_names(const TokenizedText& question, const Layer& layer, Readings& readings) {
  thread_local SpanFinder finder;
  for (const auto& [first, end, hash] : finder.run(question, *layer.table)) {
    const Span span{first->span.begin, end->token->span.end};
    const auto key = question.tokens.key.substr(first->key.begin, end->at - first->key.begin);
    layer.table->find(key, hash, [&](const Spelling& name) {
      if (const auto exact = exact_span(question.text->folded, span, name.text())) {
        readings.add({*exact, Match::kExact, 1}, name, layer);
      } else if (!is_accident(question, *first, *end->token, name.text())) {
        readings.add({span, Match::kVariant, end->is_plural ? kPlural : kRespelt}, name, layer);
      }
    });
  }
}

void find_values(const TokenizedText& question, std::span<const Layer> layers, Readings& readings) {
  thread_local Tokens tokens;
  for (const Quantity& quantity : find_quantities(*question.text)) {
    const std::string_view typed = question.text->view(quantity.span);
    if (typed == "一" || typed == "one") continue;  // Far more often an article.
    for (const std::string& spelling : spellings_of(quantity, *question.text)) {
      tokens.read(spelling);
      const KeyHash hash(tokens.key);
      for (const Layer& layer : layers) {
        if (!layer.table->may_have(hash)) continue;
        layer.table->find(tokens.key, hash, [&](const Spelling& name) {
          if (name.text().starts_with('-') != spelling.starts_with('-')) return;
          readings.add({quantity.span, Match::kVariant, kRespelt}, name, layer);
        });
      }
    }
  }
}

}  // namespace kbqa
