#pragma once

#include "kbqa/search/move.h"
#include "kbqa/search/scorer.h"

namespace kbqa {

// A partial query after one more move, scored but not yet run.
struct Draft {
  Progress progress;
  int count = 0;
  Part parts[4];  // The move's own. The first is its relation, class or topic.
};

// Turns moves and finished queries into scored parts.
class Describer {
 public:
  Describer(const Question& question, Overlap& overlap, const Scorer& scorer)
      : question_(question),
        schema_(question.domain.schema()),
        overlap_(overlap),
        scorer_(scorer) {}

  // `closely` also reads a topic's qualifier and class from the graph.
  Draft draft(const Progress& progress, const Move& move, bool closely = true);
  // What a partial query competes on.
  float priority(const Progress& progress) const;
  // Sets a feature that only running the move could tell.
  void mark(State& state, size_t part, item::Feature feature) const;
  // Adds the parts about the whole query and its answers, and sets its score.
  void complete(const Progress& progress, Candidate& candidate);

 private:
  void add(Draft& draft, const Part& part) const;
  Part item_part(Progress& progress, int slot, ItemId first, ItemId second, int* word = nullptr);
  Part path_part(Progress& progress, int slot, Path path, int* word = nullptr);
  void add_anchor(Draft& draft, int slot, int anchor, int parent, bool closely);
  void add_class(Draft& draft, int slot, ItemId of_class, int parent);
  void add_topic(Draft& draft, const Move& move, bool closely);
  void take_turn(Progress& progress, Part& step);
  void add_step(Draft& draft, Path path);
  void add_filter(Draft& draft, const Move& move);
  Part range_part(Path last_step) const;
  Part coverage_part(const Candidate& candidate) const;

  const Question& question_;
  const Schema& schema_;
  Overlap& overlap_;
  const Scorer& scorer_;
  std::unordered_map<NodeId, Phrase> qualifiers_;
};

// The forms that a move adds to a query.
Shapes shapes_of(const Progress& progress, const Move& move);

}  // namespace kbqa
