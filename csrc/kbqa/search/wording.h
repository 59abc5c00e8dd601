#pragma once

#include <algorithm>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kbqa/search/layout.h"
#include "kbqa/store/schema.h"
#include "kbqa/text/lexicon.h"

namespace kbqa {

// Unrelated words have cosines of up to 0.25, and synonyms or translations of 0.5 and more.
inline float likeness(float cosine) { return std::clamp((cosine - 0.25f) / 0.55f, 0.f, 1.f); }

struct ItemWording {
  std::vector<Phrase> names;
  Phrase context;
};

// How a schema's relations and classes are put in words. Any number of threads may use it.
class Wording {
 public:
  using Phrases = std::unordered_map<ItemId, std::vector<std::string>>;

  // `vectors` is [items, kVectorWidth], or empty if only `fast` mode will be used.
  Wording(const Schema& schema, const Lexicon& lexicon, std::vector<float> vectors,
          Phrases extra_phrases);

  // Made on first use: most of a large schema is never met.
  const ItemWording& words(ItemId item) const;
  const float* vector(ItemId item) const { return &vectors_[item * kVectorWidth]; }
  bool is_name(std::string_view folded) const;
  // How like a word is to any in the relations' names. It is 0 for a large schema, which has a word
  // for nearly everything.
  float best_fit(const Phrase& phrase, size_t word) const;
  const std::vector<ItemId>& classes() const { return classes_; }

 private:
  struct Entry {
    std::once_flag made;
    ItemWording wording;
  };

  std::vector<std::string> names(ItemId item) const;

  const Schema& schema_;
  const Lexicon& lexicon_;
  std::vector<float> vectors_;
  Phrases extra_phrases_;
  std::unique_ptr<Entry[]> entries_;
  std::unordered_set<size_t> name_hashes_;
  std::vector<ItemId> classes_;
  Phrase vocabulary_;  // Of a small schema's relations.
};

}  // namespace kbqa
