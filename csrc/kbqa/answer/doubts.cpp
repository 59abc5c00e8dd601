#include "kbqa/answer/doubts.h"

#include <span>

namespace kbqa {
namespace {

// Capitals say nothing in a question that is in title case.
bool capitals_matter(const Question& question) {
  for (size_t w = 1; w < question.word_count(); ++w) {
    const Word& word = question.phrase.words[w];
    if (word.content && !word.han && !(question.word_flags[w] & kCapital)) return true;
  }
  return question.text.language == Language::kChinese || question.word_count() < 3 ||
         !(question.word_flags[1] & kCapital);
}

bool is_marked(const Question& question, size_t w) {
  return w && question.word_flags[w] & kCapital && question.phrase.words[w].span.size() > 1 &&
         capitals_matter(question);
}

void raise(float& doubt, float level) { doubt = std::max(doubt, level); }

void doubt_name(const Question& question, const Candidate& candidate, const Anchor& name,
                Doubts& doubts) {
  const std::vector<Word>& words = question.phrase.words;
  const auto own = std::span(words).subspan(name.first_word, name.end_word - name.first_word);
  const bool marked = name.features[anchor::kCapitalized] || name.features[anchor::kQuoted];
  raise(doubts[kEmptyName], !marked && std::ranges::none_of(own, &Word::content));
  if (name.is_guess()) raise(doubts[kGuessedName], 1 - name.features[anchor::kSimilarity]);
  for (const size_t w : {size_t(name.first_word) - 1, size_t(name.end_word)}) {
    if (w >= words.size() || !words[w].content) continue;
    const float unexplained = 1 - candidate.cover[kTouched][w];
    if (name.is_guess()) {
      raise(doubts[kAlteredName], unexplained + candidate.cover[kAnchored][w]);
    } else if (marked && is_marked(question, w)) {
      raise(doubts[kAlteredName], unexplained);
    }
  }
}

}  // namespace

Doubts find_doubts(const Question& question, const Candidate& candidate) {
  Doubts doubts{};
  for (const Part& part : candidate.parts) {
    if (part.anchor >= 0 && !question.anchors[part.anchor].quantity) {
      doubt_name(question, candidate, question.anchors[part.anchor], doubts);
    } else if (part.slot < kConditionSlot && !part.corrected) {
      raise(doubts[kUnwordedStep], 1 - part.features[item::kBetterHalfFound]);
    }
  }
  for (size_t w = 0; w < question.word_count(); ++w) {
    const Word& word = question.phrase.words[w];
    const float touched = candidate.cover[kTouched][w];
    if (touched > 0.9f) continue;
    if (is_marked(question, w)) raise(doubts[kStrayCapital], 1 - touched);
    if (word.content) {
      const float elsewhere = question.domain.wording().best_fit(question.phrase, w);
      raise(doubts[kSchemaWordLeft], elsewhere - touched);
    }
  }
  return doubts;
}

}  // namespace kbqa
