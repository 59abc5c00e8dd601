#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "kbqa/search/domain.h"
#include "kbqa/text/quantity.h"

namespace kbqa {

// A span of the question that a query can hold on to: an entity, a value or a number.
struct Anchor {
  Span span;
  uint32_t first_word = 0, end_word = 0;
  Nodes nodes;  // One, or all that share the name. None for a quantity.
  std::optional<Quantity> quantity;
  Features features{};

  bool is_guess() const { return features[anchor::kPartial] || features[anchor::kTypo]; }
};

// A question as far as it can be read without a network.
struct Question {
  // Throws Error if the question is past a limit. It is read as if the graph lacked `missing`,
  // which teaches a model what a question about an unknown entity looks like.
  Question(const Domain& domain, std::string_view typed, const Nodes& missing = {});

  size_t word_count() const { return phrase.words.size(); }
  // How much of a word lies in a span, from 0 to 1.
  float share(size_t word, Span span) const;
  // Where the encoder has a word: its input starts with a token of its own.
  size_t position(size_t word) const { return phrase.words[word].first_token + 1; }
  size_t token_count() const { return phrase.tokens.size() + 2; }
  // The anchor most likely to be the topic, by rules alone, or null.
  const Anchor* main_name() const;
  // The content words in the order in which a chain takes them: those after `name`, then those
  // ahead of it from the nearest, as in "the age of the wife of Ann's father".
  template <class Visit>
  void outwards(const Anchor* name, Visit visit) const {
    const int count = word_count();
    for (int w = name ? name->end_word : count; w < count; ++w) {
      if (phrase.words[w].content) visit(w);
    }
    for (int w = name ? name->first_word : count; w-- > 0;) {
      if (phrase.words[w].content) visit(w);
    }
  }
  // Each of these has room for token_count() entries.
  void write_tokens(int32_t* ids, int32_t* flags) const;

  const Domain& domain;
  Text text;
  Phrase phrase;
  std::vector<Anchor> anchors;
  std::vector<int32_t> word_flags;
};

}  // namespace kbqa
