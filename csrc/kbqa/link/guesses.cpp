#include "kbqa/link/guesses.h"

#include <algorithm>
#include <bit>

#include "kbqa/link/alignment.h"
#include "kbqa/link/words.h"

namespace kbqa {
namespace {

constexpr size_t kAligned = 48;     // Names of one table that are compared with the question.
constexpr size_t kCorrections = 4;  // For one word.

// Looks a question's grams up in one table, and lets each vote for the names that it lists.
class Ballot {
 public:
  struct Candidate {
    uint32_t offset;  // Of its spelling.
    float votes;
  };

  std::span<const Candidate> run(const Aligner& aligner, const NameTable& table,
                                 const Readings& readings) {
    grams_.clear();
    weights_.clear();
    const auto& typed = aligner.typed();
    for (size_t i = 0; i < typed.size(); ++i) ask_at(typed, i, table, readings);
    for (const auto& initials : aligner.initials()) {
      ask(initials_gram(initials.letters), initials.weight);
    }
    table.postings(grams_, lists_);
    count();
    keep_best(table);
    return candidates_;
  }

 private:
  void ask(Gram gram, float weight) {
    grams_.push_back(gram);
    weights_.push_back(weight);
  }

  void ask_at(const std::vector<Aligner::Typed>& typed, size_t i, const NameTable& table,
              const Readings& readings) {
    const Aligner::Typed& piece = typed[i];
    for (size_t j = i + 1; j <= i + 2 && j < typed.size(); ++j) {
      if (piece.is_function && typed[j].is_function) continue;
      const bool is_nested = readings.is_nested({piece.span.begin, typed[j].span.end});
      const bool is_weak = piece.is_function || typed[j].is_function || j > i + 1;
      ask(pair_gram(piece.stem, typed[j].stem), (is_weak ? 0.4f : 1) * (is_nested ? 0.2f : 1));
    }
    if (i > 1 && piece.type == Token::kCharacter) {
      const bool is_nested = readings.is_nested({typed[i - 2].span.begin, piece.span.end});
      ask(triple_gram(typed[i - 2].stem, typed[i - 1].stem, piece.stem), is_nested ? 0.4f : 2);
    }
    if (piece.type != Token::kWord || piece.is_function) return;
    const bool is_nested = readings.is_nested(piece.span);
    ask(word_gram(piece.stem), is_nested ? 0.2f : 1);
    for (const uint64_t place : piece.places) ask(word_gram(place), 0.8f);
    if (is_nested || !is_correctable(piece.text)) return;
    for (const uint64_t stem : corrections(piece, table)) {
      ask(word_gram(stem), piece.text.size() > 4 ? 0.6f : 0.2f);
      if (i > 0) ask(pair_gram(typed[i - 1].stem, stem), 1);
      if (i + 1 < typed.size()) ask(pair_gram(stem, typed[i + 1].stem), 1);
    }
  }

  // The stems of the table's words that `piece` may be a typo for.
  const std::vector<uint64_t>& corrections(const Piece& piece, const NameTable& table) {
    typo_grams_.clear();
    typo_grams(piece.text, typo_grams_);
    table.postings(typo_grams_, lists_);
    for (const auto list : lists_) {
      for (const Posting& posting : list) table.prefetch(posting.offset);
    }
    stems_.clear();
    // The best known word of every list comes before the second of any.
    for (size_t rank = 0; rank < kNamesPerGram && !lists_.empty(); ++rank) {
      std::erase_if(lists_, [&](auto list) { return list.size() <= rank; });
      for (const auto list : lists_) {
        const Spelling rest = table.from_word(list[rank].offset);
        const std::string_view word = rest.text().substr(0, end_of_word(rest.text(), 0));
        if (!typos_between(piece.text, word)) continue;
        const uint64_t stem = stem_hash(word);
        if (stem != piece.stem && std::ranges::count(stems_, stem) == 0) stems_.push_back(stem);
        if (stems_.size() == kCorrections) return stems_;
      }
    }
    return stems_;
  }

  void count() {
    size_t total = 0;
    for (const auto list : lists_) total += list.size();
    candidates_.clear();
    slots_.assign(std::bit_ceil(2 * total + 2), kNone);
    const size_t mask = slots_.size() - 1;
    for (size_t i = 0; i < lists_.size(); ++i) {
      for (size_t rank = 0; rank < lists_[i].size(); ++rank) {
        const uint32_t offset = lists_[i][rank].offset;
        size_t slot = (offset * uint64_t(0x9E3779B97F4A7C15)) >> 40 & mask;
        while (slots_[slot] != kNone && candidates_[slots_[slot]].offset != offset)
          slot = (slot + 1) & mask;
        if (slots_[slot] == kNone) {
          slots_[slot] = candidates_.size();
          candidates_.push_back({offset, 0});
        }
        candidates_[slots_[slot]].votes += weights_[i] / (3 + rank);
      }
    }
  }

  // Keeps the candidates with the most votes. Among equals, the first in order of their keys win.
  void keep_best(const NameTable& table) {
    const auto cut = candidates_.begin() + std::min(kAligned, candidates_.size());
    auto tied = cut, beaten = cut;
    if (cut != candidates_.end()) {
      std::ranges::nth_element(candidates_, cut, std::greater(), &Candidate::votes);
      const float least = cut->votes;
      tied = std::partition(candidates_.begin(), cut, [&](auto one) { return one.votes > least; });
      if (tied != cut) {
        beaten =
            std::partition(cut, candidates_.end(), [&](auto one) { return one.votes == least; });
      }
    }
    for (auto one = candidates_.begin(); one != beaten; ++one) table.prefetch(one->offset);
    orders_.clear();
    for (auto one = tied; one != beaten; ++one) {
      const Spelling name = table.spelling(one->offset);
      tokens_.read(name.text());
      orders_.emplace_back(std::string(tokens_.key).append(1, '\0').append(name.text()),
                           one->offset);
    }
    std::ranges::sort(orders_);
    for (auto one = tied; one != cut; ++one) one->offset = orders_[one - tied].second;
    candidates_.erase(cut, candidates_.end());
  }

  std::vector<Gram> grams_, typo_grams_;
  std::vector<float> weights_;
  std::vector<std::span<const Posting>> lists_;
  std::vector<uint64_t> stems_;
  std::vector<uint32_t> slots_;
  std::vector<Candidate> candidates_;
  Tokens tokens_;
  std::vector<std::pair<std::string, uint32_t>> orders_;
};

}  // namespace

void guess_names(const TokenizedText& question, std::span<const Layer> layers, Readings& readings) {
  thread_local Aligner aligner;
  thread_local Ballot ballot;
  aligner.read(question);
  for (const Layer& layer : layers) {
    for (const auto& [offset, votes] : ballot.run(aligner, *layer.table, readings)) {
      const Spelling name = layer.table->spelling(offset);
      if (const auto spelt = aligner.align(name.text())) readings.add(*spelt, name, layer);
    }
  }
}

}  // namespace kbqa
