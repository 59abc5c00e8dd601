#pragma once

#include <marisa.h>

#include <string>
#include <string_view>
#include <vector>

#include "kbqa/mapped_file.h"
#include "kbqa/text/normalize.h"

namespace kbqa {

inline constexpr size_t kHanBytes = 3;

// A word of a spaced script, a vocabulary piece of Chinese, or a mark.
struct Word {
  Span span;
  uint32_t first_token = 0;
  uint64_t hash = 0;  // Of its text.
  // A bit for each Chinese character, or for the first byte. Words with none in common share no
  // spelling.
  uint64_t letters = 0;
  float rarity = 0;  // From 0 for `the` or `的` to 1.
  float scale = 0;   // Turns its vector into a unit vector.
  bool han = false;
  bool content = false;  // Neither a function word nor a mark.
};

// A normalised text as the encoder's tokens, and as words with static vectors.
struct Phrase {
  std::string text;
  std::vector<int32_t> tokens;
  std::vector<Word> words;
  size_t width = 0;
  std::vector<int8_t> vectors;  // [words, width]

  std::string_view view(const Word& word) const {
    return std::string_view(text).substr(word.span.begin, word.span.size());
  }
  const int8_t* vector(size_t word) const { return &vectors[word * width]; }
  // Writes the cosine of each of this phrase's words with one word of another.
  void cosines(const Phrase& other, size_t word, float* out) const;
};

// The encoder's vocabulary and a vector for each word, from the folder that kbqa_server/lexicon.py
// writes. Tokenising here lets the tokens, the mentions and the words share one normalised text.
class Lexicon {
 public:
  explicit Lexicon(const std::string& folder);

  Phrase read(std::string folded) const;
  std::vector<int32_t> tokenize(std::string_view folded) const;
  // One word without a text, whose vector is the mean of these texts'.
  Phrase mean(const std::vector<std::string>& folded) const;

  size_t width() const { return header_.width; }
  int32_t first_token() const { return header_.first_token; }
  int32_t last_token() const { return header_.last_token; }

 private:
  struct Header {
    int32_t version, width, first_token, last_token, unknown_token;
  };
  struct Piece {
    int32_t token;
    float log_probability, scale;
  };
  struct Cut {
    Span span;
    int32_t piece;  // -1 for a character that the vocabulary lacks.
  };

  std::vector<Cut> cut(std::string_view folded) const;
  int32_t token(Cut cut) const;
  // The entry with a word's own vector, or its stem's, or -1.
  int32_t find_word(std::string_view word, marisa::Agent& agent) const;
  void read_compounds(Phrase& phrase, marisa::Agent& agent) const;

  MappedFile file_;
  marisa::Trie trie_;
  Header header_;
  const Piece* pieces_;
  const int8_t* vectors_;
};

}  // namespace kbqa
