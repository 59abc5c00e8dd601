#pragma once

#include <algorithm>
#include <vector>

#include "kbqa/link/grams.h"
#include "kbqa/link/linker.h"
#include "kbqa/link/name_table.h"

namespace kbqa {

// One of the tables that make up Names.
struct Layer {
  const NameTable* table;
  std::span<const Overlay> above;

  bool shows(NodeId node) const {
    return std::ranges::none_of(above, [&](auto& later) { return later.nodes->contains(node); });
  }
};

// A question, cut up once for every kind of matching.
struct TokenizedText {
  const Text* text = nullptr;
  Tokens tokens;
  std::vector<char> is_function;  // For each byte: whether it is in a function word.
  bool has_case = false;          // Some of it is in lower case, so a capital means something.

  void read(const Text& question);

  // The bytes of a span that are in neither function words nor gaps.
  uint32_t content(Span span) const;
  bool is_capitalised(Span span) const {
    return has_case && span.begin > 0 && text->capital[span.begin];
  }
};

// How a span of the question spells a name.
struct Spelt {
  Span span;
  Match match;
  float similarity;
  float weight = 1;  // Scales the plausibility, for what only the matcher knows.
};

// Collects mentions, then weighs them against each other and keeps the most plausible.
class Readings {
 public:
  Readings(const TokenizedText& question, const LinkOptions& options)
      : question_(question), options_(options) {
    found_.reserve(32);
    whole_names_.reserve(16);
  }

  // A mention for each of the name's best known bearers.
  void add(const Spelt& spelt, const Spelling& name, const Layer& layer);

  // Whether a whole name has been found that is longer than the span and holds it.
  bool is_nested(Span span) const;

  std::vector<Mention> finish();

 private:
  struct Found : Mention {
    uint32_t degree;
  };

  float plausibility(const Found& found) const;
  void share_among_guesses();

  const TokenizedText& question_;
  const LinkOptions& options_;
  std::vector<Found> found_;
  std::vector<Span> whole_names_;
};

}  // namespace kbqa
