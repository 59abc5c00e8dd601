#include "kbqa/search/question.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <utility>

#include "kbqa/error.h"
#include "kbqa/query/sets.h"

namespace kbqa {
namespace {

using namespace anchor;

size_t characters(std::string_view text) {
  return std::ranges::count_if(text, [](char byte) { return (byte & 0xC0) != 0x80; });
}

Text checked(std::string_view typed) {
  if (typed.size() > 4 * kMaxCharacters || characters(typed) > kMaxCharacters) {
    throw Error("The question is longer than " + std::to_string(kMaxCharacters) + " characters.");
  }
  return normalize(typed);
}

bool is_quoted(std::string_view text, Span span) {
  const std::string_view before = text.substr(0, span.begin), after = text.substr(span.end);
  return (before.ends_with("《") && after.starts_with("》")) ||
         (before.ends_with('"') && after.starts_with('"'));
}

bool encloses(Span outer, Span inner) {
  return outer.begin <= inner.begin && inner.end <= outer.end;
}

bool spells_name(const Mention& mention) { return mention.match <= Match::kVariant; }

// An anchor with the features that depend on its span alone.
Anchor anchor_at(const Question& question, Span span, const std::vector<Mention>& mentions) {
  Anchor made{.span = span};
  const std::vector<Word>& words = question.phrase.words;
  while (made.first_word + 1 < words.size() && words[made.first_word].span.end <= span.begin) {
    ++made.first_word;
  }
  Features& f = made.features;
  made.end_word = made.first_word;
  do {
    const float share = question.share(made.end_word, span);
    f[kRarity] += share * words[made.end_word].rarity;
    f[kSplitsWord] += share < 1;
  } while (++made.end_word < words.size() && words[made.end_word].span.begin < span.end);

  const Text& text = question.text;
  const size_t length = characters(text.view(span));
  f[kBias] = 1;
  f[kRarity] = std::log1p(f[kRarity]);
  f[kLength] = std::log1p(span.size()) / 2;
  f[kOneCharacter] = length == 1;
  f[kShareOfQuestion] = float(span.size()) / text.folded.size();
  f[kQuoted] = is_quoted(text.folded, span);
  f[kSchemaWord] = question.domain.wording().is_name(text.view(span));
  f[kCapitalized] = span.begin > 0 && text.capital[span.begin];
  f[kLowerAmongCapitals] = !text.capital[span.begin] && !words[made.first_word].han &&
                           std::count(text.capital.begin() + 1, text.capital.end(), true);
  f[kNested] = std::ranges::any_of(mentions, [&](const Mention& other) {
    return spells_name(other) && other.span != span && encloses(other.span, span);
  });
  return made;
}

// Adds an anchor for each reading of one span, and one for all of its namesakes together.
void add_readings(Question& question, const Anchor& blank, std::span<const Mention> readings) {
  const Graph& graph = question.domain.graph();
  const auto popularity = [&](const Mention& m) { return std::log1p(graph.degree(m.node)) / 5; };
  const float best = popularity(std::ranges::max(readings, {}, popularity));
  const bool spelt = std::ranges::any_of(readings, spells_name);
  Anchor together;
  for (const Mention& mention : readings) {
    Anchor& made = question.anchors.emplace_back(blank);
    made.nodes = {mention.node};
    Features& f = made.features;
    f[kBare] = mention.kind == NameKind::kBare;
    f[kAlias] = mention.kind == NameKind::kAlias;
    f[kLiteral] = mention.kind == NameKind::kLiteral;
    f[kVariant] = mention.match == Match::kVariant;
    f[kPartial] = mention.match == Match::kPartial;
    f[kTypo] = mention.match == Match::kTypo;
    f[kSimilarity] = mention.similarity;
    f[kPlausibility] = mention.plausibility;
    f[kPopularity] = magnitude(graph.degree(mention.node) + 1, 40, 5);
    f[kBestKnown] = popularity(mention) == best;
    f[kLessKnown] = best - popularity(mention);
    f[kInexactWhereExact] = spelt && !spells_name(mention);
    if (spells_name(mention)) {
      if (together.nodes.empty()) together = made, together.nodes.clear();
      together.nodes.push_back(mention.node);
    }
  }
  if (together.nodes.size() > 1) {
    make_set(together.nodes);
    together.features[kAllNamesakes] = 1;
    question.anchors.push_back(std::move(together));
  }
}

void flag_words(Question& question) {
  const Phrase& phrase = question.phrase;
  for (const Word& word : phrase.words) {
    question.word_flags.push_back(
        (question.text.capital[word.span.begin] ? kCapital : 0) |
        (question.domain.wording().is_name(phrase.view(word)) ? kInSchema : 0));
  }
  for (const Anchor& made : question.anchors) {
    const Features& f = made.features;
    if (f[kNested] && !made.quantity) continue;
    const Flag flag = made.quantity ? kInQuantity : made.is_guess() ? kInNearName : kInName;
    for (size_t w = made.first_word; w < made.end_word; ++w) question.word_flags[w] |= flag;
    if (flag == kInName) question.word_flags[made.first_word] |= kStartsName;
  }
}

// Counting phrases outwards is what a shallow encoder does worst, so it is told each one's place.
void number_phrases(Question& question) {
  std::vector<std::pair<int, int>> places;  // Of each content word.
  int phrases = 0, previous = -2;
  question.outwards(question.main_name(), [&](int w) {
    phrases += std::abs(w - std::exchange(previous, w)) > 1;
    places.emplace_back(w, phrases);
  });
  for (const auto& [w, place] : places) {
    const int from_last = phrases + 1 - place;
    question.word_flags[w] |=
        kFlagValues * (std::min(place, kPlaces - 1) + kPlaces * std::min(from_last, kPlaces - 1));
  }
}

}  // namespace

Question::Question(const Domain& domain, std::string_view typed, const Nodes& missing)
    : domain(domain), text(checked(typed)), phrase(domain.lexicon().read(text.folded)) {
  if (word_count() > kMaxWords || token_count() > kMaxTokens) {
    throw Error("The question is longer than " + std::to_string(kMaxWords) + " words or " +
                std::to_string(kMaxTokens) + " tokens.");
  }
  if (phrase.words.empty()) return;
  std::vector<Mention> mentions = domain.link(text, {.namesakes = 64, .mentions = 128});
  std::erase_if(mentions, [&](const Mention& mention) { return contains(missing, mention.node); });
  anchors.reserve(mentions.size() + 4);
  for (auto first = mentions.begin(), last = first; first != mentions.end(); first = last) {
    while (last != mentions.end() && last->span == first->span) ++last;
    add_readings(*this, anchor_at(*this, first->span, mentions), {first, last});
  }
  for (const Quantity& quantity : find_quantities(text)) {
    Anchor& made = anchors.emplace_back(anchor_at(*this, quantity.span, mentions));
    made.quantity = quantity;
    made.features[kNumber] = quantity.is_number;
    made.features[kDay] = quantity.is_date;
    made.features[kOrdinal] = quantity.is_ordinal;
  }
  flag_words(*this);
  number_phrases(*this);
}

const Anchor* Question::main_name() const {
  const Anchor* best = nullptr;
  float most = 0;
  for (const Anchor& span : anchors) {
    const Features& f = span.features;
    const float weight = f[anchor::kSimilarity] * (f[anchor::kRarity] + f[anchor::kLength]) +
                         f[anchor::kCapitalized] - f[anchor::kSchemaWord];
    if (weight > most) best = &span, most = weight;
  }
  return best;
}

float Question::share(size_t word, Span span) const {
  const Span whole = phrase.words[word].span;
  if (!whole.overlaps(span)) return 0;
  return float(std::min(whole.end, span.end) - std::max(whole.begin, span.begin)) / whole.size();
}

void Question::write_tokens(int32_t* ids, int32_t* flags) const {
  ids[0] = domain.lexicon().first_token();
  *std::ranges::copy(phrase.tokens, ids + 1).out = domain.lexicon().last_token();
  flags[0] = flags[token_count() - 1] = 0;
  for (size_t word = 0; word < word_count(); ++word) {
    const size_t end = word + 1 < word_count() ? position(word + 1) : token_count() - 1;
    std::fill(flags + position(word), flags + end, word_flags[word] | kContinuesWord);
    flags[position(word)] = word_flags[word];
  }
}

}  // namespace kbqa
