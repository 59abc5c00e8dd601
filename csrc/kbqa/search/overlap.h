#pragma once

#include <tsl/robin_map.h>

#include <algorithm>
#include <memory_resource>
#include <span>

#include "kbqa/search/question.h"

namespace kbqa {

// A value for each channel and word of one question.
class Profile {
 public:
  explicit Profile(size_t words) : words_(words) { std::fill_n(values_, size(), 0.f); }
  Profile(const Profile& other) { *this = other; }
  // Most questions are short, so only the part in use is copied.
  Profile& operator=(const Profile& other) {
    words_ = other.words_;
    std::copy_n(other.values_, size(), values_);
    return *this;
  }

  size_t size() const { return kChannels * words_; }
  float* operator[](size_t channel) { return values_ + channel * words_; }
  const float* operator[](size_t channel) const { return values_ + channel * words_; }

 private:
  size_t words_;
  float values_[kChannels * kMaxWords];
};

// The channels of a candidate's cover: how far it explains each word of the question.
enum CoverChannel {
  kUsed,      // By an anchor, or by the one word of a name that was aligned with it.
  kTouched,   // By an anchor, or by any word of any name.
  kAnchored,  // By an anchor.
  kTaken,     // By an anchor, or by a step in its turn.
};

// The channels of an item's profile: how it touches each word of the question.
enum ItemChannel {
  kCosine,
  kSpelt,
  kFit,          // The better of those two.
  kBackwardFit,  // The same, but only for a relation that is read backwards.
};

// How a name fits the words of the question that nothing else has used.
struct Alignment {
  float meaning = 0, spelling = 0;  // Shares of the name.
  float newly_covered = 0;
  float worst_word = 1;
  bool corrected = false;  // The question spells out a phrase from the user's corrections.
  int word = -1;           // The question's word that fits best.
};

// Compares schema names with one question's words, by vectors and by spelling, as DPQA does.
class Overlap {
 public:
  explicit Overlap(const Question& question) : question_(question) {
    words_.reserve(128);
    items_.reserve(64);
  }

  const float* profile(ItemId item, bool backward) { return match(item).profiles[backward]; }
  // For each word: its cosine with the values that the edge leads to, its fit with the words that
  // describe those and with the words that describe the other end, and the cosine as a fit.
  const float* range_profile(Edge edge);
  // Aligns the item's best name, and marks the words that it uses. Of two equal words it takes the
  // one nearer to `near`, so that the word order is left free.
  Alignment align(ItemId item, int near, Profile& cover);
  Alignment align(const Phrase& name, int near, Profile& cover);
  float context_found(ItemId item, const Profile& cover);

 private:
  // One word of a name against each word of the question.
  struct WordMatch {
    const float* cosine;
    const float* shared;  // The share of the name's word that the question's word spells.
    const float* spelt;   // The share of the question's word that the name's word spells.
    const float* fit;
    float weight;
  };
  using NameMatch = std::span<const WordMatch>;
  struct ItemMatch {
    std::span<const NameMatch> names;
    NameMatch context;
    const float* profiles[2];
  };

  template <class T>
  T* allocate(size_t count);
  const float* compare(const Phrase& name, size_t word);
  NameMatch match(const Phrase& name);
  const ItemMatch& match(ItemId item);
  Alignment measure(NameMatch name, const float* used) const;
  Alignment consume(NameMatch name, int near, Profile& cover) const;

  const Question& question_;
  std::pmr::monotonic_buffer_resource arena_{16384};
  tsl::robin_map<uint64_t, const float*> words_;
  tsl::robin_map<ItemId, const ItemMatch*> items_;
  tsl::robin_map<Edge, const float*> ranges_;
};

}  // namespace kbqa
