#include "kbqa/text/lexicon.h"

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kbqa/error.h"
#include "kbqa/simd.h"
#include "kbqa/text/language.h"

namespace kbqa {
namespace {

constexpr int32_t kVersion = 1;
constexpr size_t kMaxWidth = 1024;
constexpr std::string_view kWordStart = "\u2581";
constexpr float kUnknownLogProbability = -25;
constexpr float kContentRarity = 0.2f;
constexpr float kOwnMeaning = 0.3f;  // What a piece keeps of its own vector inside a compound.

// The commonest pieces have a log probability of about -5, and rare words of -13 or less.
float rarity(float log_probability) {
  return std::clamp((-log_probability - 6.5f) / 6.5f, 0.f, 1.f);
}

KBQA_VECTORIZED void dot_rows(const int8_t* rows, size_t count, const int8_t* vector, size_t width,
                              float* out) {
  // With one side in 16 bits, the compiler multiplies and adds in one instruction.
  int16_t wide[kMaxWidth];
  std::copy_n(vector, width, wide);
  for (size_t row = 0; row < count; ++row, rows += width) {
    int32_t sum = 0;
    for (size_t i = 0; i < width; ++i) sum += rows[i] * wide[i];
    out[row] = sum;
  }
}

// Returns the scale that makes the result a unit vector.
KBQA_VECTORIZED float quantize(const float* vector, size_t width, int8_t* out) {
  float largest = 0, squares = 0;
#pragma omp simd reduction(max : largest) reduction(+ : squares)
  for (size_t i = 0; i < width; ++i) {
    const float size = std::abs(vector[i]);
    largest = size > largest ? size : largest;
    squares += size * size;
  }
  if (largest == 0) return 0;
  const float factor = 127 / largest;
#pragma omp simd
  for (size_t i = 0; i < width; ++i) out[i] = static_cast<int>(vector[i] * factor + 128.5f) - 128;
  return 1 / (factor * std::sqrt(squares));
}

uint64_t letters_of(std::string_view word, bool han) {
  uint64_t bits = uint64_t{!han} << (word[0] & 63);
  for (size_t last = kHanBytes - 1; han && last < word.size(); last += kHanBytes) {
    bits |= uint64_t{1} << (word[last] & 63);
  }
  return bits;
}

char32_t code_point_before(std::string_view text, size_t at) {
  do --at;
  while (at > 0 && (text[at] & 0xC0) == 0x80);
  return next_code_point(text, at);
}

}  // namespace

void Phrase::cosines(const Phrase& other, size_t word, float* out) const {
  dot_rows(vectors.data(), words.size(), other.vector(word), width, out);
  for (size_t i = 0; i < words.size(); ++i) out[i] *= words[i].scale * other.words[word].scale;
}

Lexicon::Lexicon(const std::string& folder) : file_(folder + "/pieces.bin") {
  const Error damaged("The word vectors in " + folder + " are damaged: delete that folder.");
  try {
    trie_.mmap((folder + "/pieces.marisa").c_str());
  } catch (const marisa::Exception&) {
    throw damaged;
  }
  if (file_.size() < sizeof header_) throw damaged;
  std::memcpy(&header_, file_.data(), sizeof header_);
  if (header_.version != kVersion || width() > kMaxWidth ||
      file_.size() != sizeof header_ + trie_.size() * (sizeof(Piece) + header_.width)) {
    throw damaged;
  }
  pieces_ = reinterpret_cast<const Piece*>(file_.data() + sizeof header_);
  vectors_ = reinterpret_cast<const int8_t*>(pieces_ + trie_.size());
}

// The likeliest division of each spaced chunk into pieces, as SentencePiece's unigram model makes.
std::vector<Lexicon::Cut> Lexicon::cut(std::string_view folded) const {
  struct Best {
    float score = -INFINITY;
    uint32_t from = 0;
    int32_t piece = -1;
  };
  std::vector<Cut> cuts;
  std::vector<Best> best;
  std::string chunk;
  marisa::Agent agent;
  for (size_t begin = 0, end; begin < folded.size(); begin = end + 1) {
    end = std::min(folded.find(' ', begin), folded.size());
    chunk.assign(kWordStart).append(folded, begin, end - begin);
    best.assign(chunk.size() + 1, {});
    best[0].score = 0;
    for (size_t at = 0, next = 0; at < chunk.size(); at = next) {
      next_code_point(chunk, next);
      const auto offer = [&](size_t to, float log_probability, int32_t piece) {
        const float score = best[at].score + log_probability;
        if (score > best[to].score) best[to] = {score, static_cast<uint32_t>(at), piece};
      };
      offer(next, kUnknownLogProbability, -1);
      agent.set_query(chunk.data() + at, chunk.size() - at);
      while (trie_.common_prefix_search(agent)) {
        const size_t piece = agent.key().id();
        offer(at + agent.key().length(), pieces_[piece].log_probability, piece);
      }
    }
    // A word start on its own, as before most Chinese text, says nothing and is left out.
    const size_t first = cuts.size(), mark = kWordStart.size();
    for (size_t to = chunk.size(); to > mark; to = best[to].from) {
      const size_t from = std::max<size_t>(best[to].from, mark);
      cuts.push_back(
          {{uint32_t(begin + from - mark), uint32_t(begin + to - mark)}, best[to].piece});
    }
    std::reverse(cuts.begin() + first, cuts.end());
  }
  return cuts;
}

int32_t Lexicon::token(Cut cut) const {
  return cut.piece < 0 ? header_.unknown_token : pieces_[cut.piece].token;
}

int32_t Lexicon::find_word(std::string_view word, marisa::Agent& agent) const {
  const std::string key = " " + std::string(word);
  for (std::string_view ending : {"", "s", "es", "d", "ed", "st", "est", "ing"}) {
    if (!word.ends_with(ending) || (!ending.empty() && word.size() < ending.size() + 4)) continue;
    agent.set_query(key.data(), key.size() - ending.size());
    if (trie_.lookup(agent)) return agent.key().id();
  }
  return -1;
}

std::vector<int32_t> Lexicon::tokenize(std::string_view folded) const {
  std::vector<int32_t> tokens;
  for (Cut piece : cut(folded)) tokens.push_back(token(piece));
  return tokens;
}

Phrase Lexicon::read(std::string folded) const {
  Phrase phrase{.text = std::move(folded), .width = width()};
  const std::string_view text = phrase.text;
  const std::vector<Cut> cuts = cut(text);
  const auto continues = [&](size_t i) {
    size_t at = cuts[i].span.begin;
    return at == cuts[i - 1].span.end && is_word_character(code_point_before(text, at)) &&
           is_word_character(next_code_point(text, at));
  };
  marisa::Agent agent;
  std::vector<float> sum(width());
  phrase.vectors.reserve(cuts.size() * width());
  for (size_t i = 0; i < cuts.size();) {
    Word word{.span = cuts[i].span, .first_token = static_cast<uint32_t>(i)};
    float log_probability = 0;
    std::ranges::fill(sum, 0);
    do {
      const int32_t piece = cuts[i].piece;
      phrase.tokens.push_back(token(cuts[i]));
      word.span.end = cuts[i].span.end;
      log_probability += piece < 0 ? kUnknownLogProbability : pieces_[piece].log_probability;
      if (piece >= 0) {
        add_scaled(vectors_ + piece * width(), pieces_[piece].scale, width(), sum.data());
      }
    } while (++i < cuts.size() && continues(i));
    if (const int32_t own = find_word(phrase.view(word), agent); own >= 0) {
      std::copy_n(vectors_ + own * width(), width(), sum.begin());
    }
    size_t at = word.span.begin;
    const char32_t first = next_code_point(text, at);
    word.han = is_han(first);
    word.rarity = word.han || is_word_character(first) ? rarity(log_probability) : 0;
    word.content = word.rarity >= kContentRarity && !is_function_word(phrase.view(word));
    word.hash = std::hash<std::string_view>{}(phrase.view(word));
    word.letters = letters_of(phrase.view(word), word.han);
    phrase.vectors.resize(phrase.vectors.size() + width());
    word.scale = quantize(sum.data(), width(), &phrase.vectors[phrase.words.size() * width()]);
    phrase.words.push_back(word);
  }
  read_compounds(phrase, agent);
  return phrase;
}

// The encoder's pieces cut many Chinese words apart. 籍 and 贯 say little, so each takes on the
// meaning of 籍贯.
void Lexicon::read_compounds(Phrase& phrase, marisa::Agent& agent) const {
  std::vector<Word>& words = phrase.words;
  std::vector<float> sum(width());
  std::string key;
  for (size_t first = 0, end; first + 1 < words.size(); first = end) {
    end = first + 1;
    if (!words[first].han || !words[end].han) continue;
    const uint32_t begin = words[first].span.begin;
    key.assign(" ").append(phrase.text, begin);
    agent.set_query(key.data(), key.size());
    size_t compound = 0;
    for (size_t last = end; trie_.common_prefix_search(agent);) {
      const size_t stop = begin + agent.key().length() - 1;
      while (last + 1 < words.size() && words[last].span.end < stop) ++last;
      if (words[last].span.end == stop) compound = agent.key().id(), end = last + 1;
    }
    if (end == first + 1) continue;
    const int8_t* meaning = vectors_ + compound * width();
    float squares;
    dot_rows(meaning, 1, meaning, width(), &squares);
    for (size_t w = first; w < end; ++w) {
      std::ranges::fill(sum, 0);
      add_scaled(meaning, 1 / std::sqrt(squares), width(), sum.data());
      add_scaled(phrase.vector(w), kOwnMeaning * words[w].scale, width(), sum.data());
      words[w].scale = quantize(sum.data(), width(), &phrase.vectors[w * width()]);
      words[w].hash ^= (compound + 1) * 0x9E3779B97F4A7C15;
    }
  }
}

Phrase Lexicon::mean(const std::vector<std::string>& folded) const {
  std::vector<float> sum(width());
  for (const std::string& text : folded) {
    const Phrase phrase = read(text);
    for (size_t w = 0; w < phrase.words.size(); ++w) {
      const Word& word = phrase.words[w];
      const float weight = (0.2f + word.rarity) / phrase.words.size();
      add_scaled(phrase.vector(w), weight * word.scale, width(), sum.data());
    }
  }
  Phrase mean{.words = {Word{}}, .width = width(), .vectors = std::vector<int8_t>(width())};
  mean.words[0].scale = quantize(sum.data(), width(), mean.vectors.data());
  return mean;
}

}  // namespace kbqa
