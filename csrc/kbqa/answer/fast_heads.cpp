#include "kbqa/answer/fast_heads.h"

#include <cmath>
#include <fstream>

#include "kbqa/error.h"
#include "kbqa/simd.h"

namespace kbqa {
namespace {

constexpr int32_t kVersion = 1;
constexpr size_t kFlagBits = 7, kOrders = 4;
// Keep in step with networks/fast.py.
constexpr float kPoolingScale = 0.25f;
constexpr size_t kLayers = 2;

// out = matrix * [in, 1], for a matrix stored by columns, so that the inner loop is the long one.
KBQA_VECTORIZED void affine(const std::vector<float>& matrix, const float* in, size_t inputs,
                            float* __restrict out) {
  const size_t outputs = matrix.size() / (inputs + 1);
  const float* column = matrix.data();
  std::copy_n(column + inputs * outputs, outputs, out);
  size_t i = 0;
  for (; i + 4 <= inputs; i += 4, column += 4 * outputs) {
    const float a = in[i], b = in[i + 1], c = in[i + 2], d = in[i + 3];
#pragma omp simd
    for (size_t o = 0; o < outputs; ++o) {
      out[o] += a * column[o] + b * column[outputs + o] + c * column[2 * outputs + o] +
                d * column[3 * outputs + o];
    }
  }
  for (; i < inputs; ++i, column += outputs) {
    for (size_t o = 0; o < outputs; ++o) out[o] += in[i] * column[o];
  }
}

}  // namespace

void describe_words(const Question& question, float* out, size_t stride) {
  const Phrase& phrase = question.phrase;
  const Anchor* name = question.main_name();
  const int count = phrase.words.size();
  const int first = name ? name->first_word : count, end = name ? name->end_word : count;
  const auto features = [&](int w) { return out + w * stride + phrase.width; };
  for (int w = 0; w < count; ++w) {
    const bool named = first <= w && w < end;
    const float scale = named ? 0 : phrase.words[w].scale;
    const int8_t* vector = phrase.vector(w);
    for (size_t i = 0; i < phrase.width; ++i) out[w * stride + i] = scale * vector[i];
    float* f = features(w);
    std::fill_n(f, kWordFeatures, 0.f);
    for (size_t i = 0; i < kFlagBits; ++i) f[i] = question.word_flags[w] >> i & 1;
    f[0] = phrase.words[w].rarity;  // No word's first token has the flag in this place.
    f[kFlagBits] = named;
    f[kFlagBits + 1] = w >= end;
    f[kFlagBits + 2] = phrase.words[w].han;
    f[kFlagBits + 3] = named ? 0 : std::log1p(float(w < first ? first - w : w - end + 1));
  }
  std::vector<int> outwards;
  question.outwards(name, [&](int w) { outwards.push_back(w); });
  for (size_t i = 0; i < outwards.size(); ++i) {
    float* f = features(outwards[i]) + kFlagBits + 4;
    f[std::min(i, kOrders)] = 1;
    f[kOrders + 1 + std::min(outwards.size() - 1 - i, kOrders)] = 1;
    f[2 * kOrders + 2] = (i + 0.5f) / outwards.size();
  }
}

FastHeads::FastHeads(const std::string& file) {
  std::ifstream in(file, std::ios::binary);
  int32_t header[4] = {};
  in.read(reinterpret_cast<char*>(header), sizeof header);
  const auto [version, inputs, width, sentence_width] = header;
  const Error damaged("The model file " + file + " is missing, damaged or of another version.");
  const auto plausible = [](int32_t size) { return size > 0 && size <= 8192; };
  if (version != kVersion || !std::ranges::all_of(header, plausible)) throw damaged;
  sentence_width_ = sentence_width;
  inputs_ = inputs;
  width_ = width;
  const auto load = [&](size_t from, size_t to) {
    std::vector<float> matrix((from + 1) * to);
    in.read(reinterpret_cast<char*>(matrix.data()), matrix.size() * sizeof(float));
    return matrix;
  };
  words_ = load(inputs_, width_);
  tokens_ = load(width_, kSlots * kChannels);
  attention_ = load(width_, kItemSlots);
  vectors_ = load(width_, kVariants * kVectorWidth);
  weights_ = load(width_, kSlots * kFeatures);
  projection_ = load(sentence_width_, kVectorWidth);
  while (layers_.size() < kLayers) {
    layers_.push_back({load(4 * width_, 2 * width_), load(2 * width_, width_)});
  }
  while (own_weights_.size() < kItemSlots) own_weights_.push_back(load(width_, kFeatures));
  if (!in) throw damaged;
}

std::vector<float> FastHeads::pool(const std::vector<float>& states) const {
  std::vector<float> pooled(width_);
  for (size_t at = 0; at < states.size(); at += width_) {
    add_scaled(&states[at], kPoolingScale, width_, pooled.data());
  }
  return pooled;
}

void FastHeads::mix(const Layer& layer, std::vector<float>& states) const {
  std::vector<float> padded(states.size() + 2 * width_), seen(4 * width_), hidden(2 * width_);
  std::vector<float> change(width_);
  std::ranges::copy(states, &padded[width_]);
  std::ranges::copy(pool(states), &seen[3 * width_]);
  for (size_t at = 0; at < states.size(); at += width_) {
    std::copy_n(&padded[at], 3 * width_, seen.data());
    affine(layer.widen, seen.data(), seen.size(), hidden.data());
    for (float& value : hidden) value = std::max(value, 0.f);
    affine(layer.narrow, hidden.data(), hidden.size(), change.data());
    add_scaled(change.data(), 1, width_, &states[at]);
  }
}

void FastHeads::read(Reading& reading) const {
  const Question& question = reading.question;
  if (question.phrase.width + kWordFeatures != inputs_) {
    throw Error("The model's files don't belong together.");
  }
  const size_t count = question.word_count();
  std::vector<float> inputs(count * inputs_), states(count * width_), logits(count * kItemSlots);
  std::vector<float> tokens(question.token_count() * kSlots * kChannels), phrase(width_);
  describe_words(question, inputs.data(), inputs_);
  for (size_t w = 0; w < count; ++w) {
    affine(words_, &inputs[w * inputs_], inputs_, &states[w * width_]);
  }
  for (const Layer& layer : layers_) mix(layer, states);
  for (size_t w = 0; w < count; ++w) {
    const float* state = &states[w * width_];
    affine(tokens_, state, width_, &tokens[question.position(w) * kSlots * kChannels]);
    affine(attention_, state, width_, &logits[w * kItemSlots]);
  }
  float weights[kSlots * kFeatures], vectors[kItemSlots * kVariants * kVectorWidth];
  affine(weights_, pool(states).data(), width_, weights);
  for (size_t slot = 0; slot < kItemSlots; ++slot) {
    std::ranges::fill(phrase, 0);
    for (size_t w = 0; w < count; ++w) {
      const float share = 1 / (1 + std::exp(-logits[w * kItemSlots + slot]));
      add_scaled(&states[w * width_], share, width_, phrase.data());
    }
    affine(vectors_, phrase.data(), width_, vectors + slot * kVariants * kVectorWidth);
    float own[kFeatures];
    affine(own_weights_[slot], phrase.data(), width_, own);
    add_scaled(own, 1, kFeatures, weights + slot * kFeatures);
  }
  reading.set_heads({vectors, weights, tokens.data()});
}

std::vector<float> FastHeads::project(const float* sentences, size_t items) const {
  std::vector<float> projected(items * kVectorWidth);
  for (size_t item = 0; item < items; ++item) {
    affine(projection_, sentences + item * sentence_width_, sentence_width_,
           &projected[item * kVectorWidth]);
  }
  return projected;
}

}  // namespace kbqa
