#include "kbqa/search/scorer.h"

#include <bit>

#include "kbqa/simd.h"

namespace kbqa {
namespace {

// A user's word on what a phrase means outweighs the model's doubt about it. In log odds.
constexpr float kCorrectionOdds = 4;

size_t vector_offset(int slot, int variant) { return (slot * kVariants + variant) * kVectorWidth; }

int item_count(const Part& part) { return (part.items[0] != kNone) + (part.items[1] != kNone); }

}  // namespace

KBQA_VECTORIZED float dot(const float* a, const float* b, size_t size) {
  // The rows are short, and a compiler's own reduction would spend most of its time adding up
  // lanes.
  Lanes sums{};
  size_t i = 0;
  for (; i + kLanes <= size; i += kLanes) {
    sums += *reinterpret_cast<const Lanes*>(a + i) * *reinterpret_cast<const Lanes*>(b + i);
  }
  float rest = 0;
  for (; i < size; ++i) rest += a[i] * b[i];
  return (sums[0] + sums[4] + (sums[2] + sums[6])) + (sums[1] + sums[5] + (sums[3] + sums[7])) +
         rest;
}

Scorer::Scorer(const Question& question, Overlap& overlap, Heads heads)
    : question_(question),
      overlap_(overlap),
      heads_(heads),
      stride_(kChannels * question.word_count()),
      words_(kSlots * stride_) {
  const size_t n = question.word_count();
  for (size_t w = 0; w < n; ++w) {
    const float* token = heads.tokens + question.position(w) * kSlots * kChannels;
    for (size_t row = 0; row < kSlots * kChannels; ++row)
      words_[row * n + w] = heads.word_emphasis * token[row];
  }
}

const float* Scorer::profile(const Part& part, const Profile& cover, Profile& scratch) const {
  if (part.slot == kCoverageSlot) return cover[0];
  if (part.range != kNone) return overlap_.range_profile(part.range);
  const auto of_item = [&](int i) { return overlap_.profile(part.items[i], part.variants[i]); };
  if (item_count(part) == 1) return of_item(0);
  if (item_count(part) == 2) {
    const float *first = of_item(0), *second = of_item(1);
    for (size_t i = 0; i < stride_; ++i) scratch[0][i] = std::max(first[i], second[i]);
  } else if (part.anchor >= 0) {
    const Anchor& span = question_.anchors[part.anchor];
    for (size_t w = span.first_word; w < span.end_word; ++w) {
      scratch[0][w] = question_.share(w, span.span);
    }
    scratch[1][span.first_word] = scratch[2][span.end_word - 1] = 1;
  }
  return scratch[0];
}

float Scorer::similarity(int slot, int variant, ItemId item) const {
  if (!heads_.vectors) return 0;
  return heads_.vector_emphasis * dot(heads_.vectors + vector_offset(slot, variant),
                                      question_.domain.wording().vector(item), kVectorWidth);
}

PartScore Scorer::score(const Part& part, const Profile& cover) const {
  PartScore score;
  const int items = item_count(part);
  for (int i = 0; i < items; ++i) {
    score.vectors += similarity(part.slot, part.variants[i], part.items[i]) / items;
  }
  Profile scratch(question_.word_count());
  score.words = dot(attention(part.slot), profile(part, cover, scratch), stride_);
  score.features = dot(heads_.weights + part.slot * kFeatures, part.features.data(), kFeatures);
  if (part.corrected) score.features += kCorrectionOdds;
  return score;
}

float Scorer::score(const Candidate& candidate) const {
  float total = 0;
  for (const Part& part : candidate.parts) total += score(part, candidate.cover).total();
  return total;
}

float Scorer::plain_score(const Candidate& candidate) const {
  float total = 0;
  for (const Part& part : candidate.parts) {
    const PartScore terms = score(part, candidate.cover);
    total += terms.vectors / heads_.vector_emphasis + terms.words / heads_.word_emphasis +
             terms.features;
  }
  return total;
}

float Scorer::coverage(const Profile& cover) const {
  return dot(attention(kCoverageSlot), cover[0], stride_);
}

float Scorer::shape(Shapes shapes) const {
  float total = 0;
  for (; shapes; shapes &= shapes - 1) {
    total += heads_.weights[kShapeSlot * kFeatures + std::countr_zero(shapes)];
  }
  return total;
}

void Scorer::add_gradient(const Candidate& candidate, float weight, Heads gradient) const {
  const size_t n = question_.word_count();
  for (const Part& part : candidate.parts) {
    const int items = gradient.vectors ? item_count(part) : 0;
    for (int i = 0; i < items; ++i) {
      add_scaled(question_.domain.wording().vector(part.items[i]), weight / items, kVectorWidth,
                 gradient.vectors + vector_offset(part.slot, part.variants[i]));
    }
    add_scaled(part.features.data(), weight, kFeatures, gradient.weights + part.slot * kFeatures);
    Profile scratch(n);
    const float* touched = profile(part, candidate.cover, scratch);
    for (size_t w = 0; w < n; ++w) {
      float* token = gradient.tokens + (question_.position(w) * kSlots + part.slot) * kChannels;
      for (size_t c = 0; c < kChannels; ++c) token[c] += weight * touched[c * n + w];
    }
  }
}

}  // namespace kbqa
