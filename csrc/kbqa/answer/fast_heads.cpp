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
  words_ = Dense(in, inputs_, width_);
  tokens_ = Dense(in, width_, kSlots * kChannels);
  attention_ = Dense(in, width_, kItemSlots);
  vectors_ = Dense(in, width_, kVariants * kVectorWidth);
  weights_ = Dense(in, width_, kSlots * kFeatures);
  projection_ = Dense(in, sentence_width_, kVectorWidth);
  while (layers_.size() < kLayers) {
    layers_.push_back({Dense(in, 3 * width_, 2 * width_, false), Dense(in, width_, 2 * width_),
                       Dense(in, 2 * width_, width_)});
  }
  while (own_weights_.size() < kItemSlots) own_weights_.emplace_back(in, width_, kFeatures);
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
  const size_t count = states.size() / width_;
  std::vector<float> padded(states.size() + 2 * width_);
  std::ranges::copy(states, &padded[width_]);
  std::vector<float> hidden = layer.near(padded.data(), count, width_);
  const std::vector<float> whole = layer.whole(pool(states).data(), 1);
  for (size_t w = 0; w < count; ++w) {
    add_scaled(whole.data(), 1, whole.size(), &hidden[w * whole.size()]);
  }
  for (float& value : hidden) value = std::max(value, 0.f);
  add_scaled(layer.narrow(hidden.data(), count).data(), 1, states.size(), states.data());
}

void FastHeads::read(Reading& reading) const {
  const Question& question = reading.question;
  if (question.phrase.width + kWordFeatures != inputs_) {
    throw Error("The model's files don't belong together.");
  }
  const size_t count = question.word_count();
  std::vector<float> inputs(count * inputs_);
  describe_words(question, inputs.data(), inputs_);
  std::vector<float> states = words_(inputs.data(), count);
  for (const Layer& layer : layers_) mix(layer, states);

  constexpr size_t kRow = kSlots * kChannels;
  const std::vector<float> by_word = tokens_(states.data(), count);
  std::vector<float> tokens(question.token_count() * kRow);
  for (size_t w = 0; w < count; ++w) {
    std::copy_n(&by_word[w * kRow], kRow, &tokens[question.position(w) * kRow]);
  }
  const std::vector<float> logits = attention_(states.data(), count);
  std::vector<float> weights = weights_(pool(states).data(), 1), phrases(kItemSlots * width_);
  for (size_t slot = 0; slot < kItemSlots; ++slot) {
    float* phrase = &phrases[slot * width_];
    for (size_t w = 0; w < count; ++w) {
      const float share = 1 / (1 + std::exp(-logits[w * kItemSlots + slot]));
      add_scaled(&states[w * width_], share, width_, phrase);
    }
    add_scaled(own_weights_[slot](phrase, 1).data(), 1, kFeatures, &weights[slot * kFeatures]);
  }
  reading.set_heads({vectors_(phrases.data(), kItemSlots).data(), weights.data(), tokens.data()});
}

std::vector<float> FastHeads::project(const float* sentences, size_t items) const {
  return projection_(sentences, items);
}

}  // namespace kbqa
