#pragma once

#include <string>
#include <vector>

#include "kbqa/answer/dense.h"
#include "kbqa/answer/reading.h"

namespace kbqa {

// What each word is described by, after its vector.
inline constexpr size_t kWordFeatures = 24;

// Writes a word's unit vector and its features.
void describe_words(const Question& question, float* out, size_t stride);

// The heads of `fast` mode: a small convolution over the static word vectors, with no encoder pass.
// kbqa_server/networks/fast.py trains them, and writes the file.
class FastHeads {
 public:
  explicit FastHeads(const std::string& file);

  size_t sentence_width() const { return sentence_width_; }
  void read(Reading& reading) const;
  // The model's projection of a schema's sentence vectors, [items, sentence_width()].
  std::vector<float> project(const float* sentences, size_t items) const;

 private:
  struct Layer {
    Dense near, whole, narrow;  // The first two are one layer in training.
  };

  // Adds to each word's state what its two neighbours and the whole question say of it.
  void mix(const Layer& layer, std::vector<float>& states) const;
  std::vector<float> pool(const std::vector<float>& states) const;

  size_t inputs_, width_, sentence_width_;
  Dense words_, tokens_, attention_, vectors_, weights_, projection_;
  std::vector<Layer> layers_;
  std::vector<Dense> own_weights_;  // For each item slot, from its phrase.
};

}  // namespace kbqa
