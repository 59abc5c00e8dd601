#include "kbqa/link/readings.h"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "kbqa/text/language.h"

namespace kbqa {
namespace {

constexpr size_t kGuessesPerSpan = 8;
constexpr float kLeastGuess = 0.015;  // The plausibility below which a guess is dropped.

bool is_guess(Match match) { return match >= Match::kPartial; }

// Erases the elements that `keep` refuses. It sees each once, in order.
template <typename Item, typename Keep>
void keep_in_order(std::vector<Item>& items, Keep keep) {
  size_t kept = 0;
  for (const Item& item : items) {
    if (keep(item)) items[kept++] = item;
  }
  items.resize(kept);
}

}  // namespace

void TokenizedText::read(const Text& question) {
  text = &question;
  tokens.read(question.folded);
  is_function.assign(question.folded.size(), true);
  has_case = false;
  for (const Token& token : tokens.list) {
    if (!is_function_word(tokens.text(token)))
      std::fill_n(is_function.begin() + token.span.begin, token.span.size(), false);
    has_case |= token.type != Token::kNumber && !question.capital[token.span.end - 1];
  }
  // These two characters are common in names, but together they ask.
  constexpr std::string_view kHowMany = "多少";
  if (const size_t at = question.folded.find(kHowMany); at != kHowMany.npos) {
    std::fill_n(is_function.begin() + at, kHowMany.size(), true);
  }
}

uint32_t TokenizedText::content(Span span) const {
  return std::count(is_function.begin() + span.begin, is_function.begin() + span.end, false);
}

void Readings::add(const Spelt& spelt, const Spelling& name, const Layer& layer) {
  size_t room =
      is_guess(spelt.match) ? std::min(kGuessesPerSpan, options_.namesakes) : options_.namesakes;
  const size_t before = found_.size();
  Bearers bearers = name.bearers();
  for (std::optional<Bearer> bearer; room > 0 && (bearer = bearers.take());) {
    if (!layer.shows(bearer->node)) continue;
    found_.push_back({{spelt.span, bearer->node, NameKind(bearer->kind), spelt.match,
                       spelt.similarity, spelt.weight},
                      bearer->degree});
    --room;
  }
  if (found_.size() > before && !is_guess(spelt.match)) whole_names_.push_back(spelt.span);
}

bool Readings::is_nested(Span span) const {
  return std::ranges::any_of(whole_names_, [&](Span whole) {
    return whole.begin <= span.begin && span.end <= whole.end && whole != span;
  });
}

float Readings::plausibility(const Found& found) const {
  const Span span = found.span;
  const uint32_t content = question_.content(span);
  const float length =
      content + 0.2f * (span.size() - content) + 3 * question_.is_capitalised(span);
  float result = found.plausibility * length / (length + 5);
  const float fame = std::log2(found.degree + 1.0f);
  // People spell an obscure name out, and shorten only what is well known.
  result *=
      is_guess(found.match) ? std::min(0.15f + 0.08f * fame, 1.0f) : 1 - 0.6f / (1 + 0.3f * fame);
  if (found.kind == NameKind::kLiteral) result *= 0.8f;
  if (is_nested(span)) result *= is_guess(found.match) ? 0.05f : 0.4f;
  if (!is_guess(found.match)) return result * found.similarity;
  if (std::ranges::find(whole_names_, span) != whole_names_.end()) result *= 0.6f;
  return std::min(result * found.similarity, 1.0f);
}

// A span that is part of many names, such as `language`, says little for any one of them. `found_`
// is in order of span.
void Readings::share_among_guesses() {
  for (auto first = found_.begin(); first != found_.end();) {
    const auto last = std::find_if(first, found_.end(),
                                   [&](const Found& found) { return found.span != first->span; });
    float total = 0;
    for (auto found = first; found != last; ++found)
      total += is_guess(found->match) * found->plausibility;
    for (; first != last; ++first) {
      if (is_guess(first->match))
        first->plausibility *= std::pow(first->plausibility / total, 0.35f);
    }
  }
}

std::vector<Mention> Readings::finish() {
  for (Found& found : found_) found.plausibility = plausibility(found);
  const auto place = [](const Found& found) { return std::pair(found.span.begin, found.span.end); };

  // A node keeps its best reading of a span, and a guess yields to any better reading of the same
  // node that it overlaps, unless it says more: `1942 film casablanca`.
  std::ranges::sort(found_, {}, [&](const Found& found) {
    return std::tuple(found.node, is_guess(found.match), -found.plausibility, found.match,
                      found.kind, place(found));
  });
  std::vector<Span> spans;
  NodeId node = kNone;
  keep_in_order(found_, [&](const Found& found) {
    if (std::exchange(node, found.node) != found.node) spans.clear();
    const bool is_new = std::ranges::none_of(spans, [&](Span span) {
      if (!is_guess(found.match)) return span == found.span;
      return span.overlaps(found.span) &&
             question_.content(found.span) < question_.content(span) + 4;
    });
    if (is_new) spans.push_back(found.span);
    return is_new;
  });

  // Whole names fill a span's places before guesses do.
  std::ranges::sort(found_, {}, [&](const Found& found) {
    return std::tuple(place(found), is_guess(found.match), -found.plausibility, found.node);
  });
  share_among_guesses();
  Span span;
  size_t namesakes = 0, guesses = 0;
  keep_in_order(found_, [&](const Found& found) {
    if (std::exchange(span, found.span) != found.span) namesakes = guesses = 0;
    return namesakes++ < options_.namesakes &&
           (!is_guess(found.match) ||
            (guesses++ < kGuessesPerSpan && found.plausibility >= kLeastGuess));
  });

  if (found_.size() > std::min(options_.guesses, options_.mentions)) {
    std::ranges::sort(found_, {}, [&](const Found& found) {
      return std::tuple(-found.plausibility, place(found), found.node);
    });
    size_t kept = guesses = 0;
    keep_in_order(found_, [&](const Found& found) {
      return (!is_guess(found.match) || guesses++ < options_.guesses) && kept++ < options_.mentions;
    });
  }
  std::ranges::sort(found_, {}, [&](const Found& found) {
    return std::tuple(place(found), -int64_t(found.degree), found.node);
  });
  return {found_.begin(), found_.end()};
}

}  // namespace kbqa
