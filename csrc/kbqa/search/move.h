#pragma once

#include <memory>
#include <optional>

#include "kbqa/search/candidate.h"

namespace kbqa {

// How a measure must lie against one or two anchors.
enum class Test : uint8_t { kLess, kAtMost, kAtLeast, kGreater, kEquals, kBetween };

// One way to grow a partial query. It is small, because most moves are only scored.
struct Move {
  enum Kind : uint8_t {
    kEntities,
    kMembers,
    kSources,
    kStep,
    kClass,
    kHas,
    kCompare,
    kDuring,  // `path` leads to a period's start, and `end` to its end.
    kRank,
    kSum,  // These two only score the argument of a query's finish.
    kBetween,
  };

  Kind kind;
  Path path;
  Edge end = kNone;
  ItemId of_class = kNone;
  int anchors[2] = {-1, -1};
  Scale scale = Scale::kNumber;
  Test test = Test::kEquals;
  bool negated = false, descending = true;
  bool on_cvt = false;    // It filters the CVT nodes of the last step.
  NodeId lender = kNone;  // The step starts from this node instead.
};

// What the score of a partial query's next move depends on.
struct Progress {
  explicit Progress(size_t words) : cover(words) {}

  Profile cover;
  float score = 0;  // Of its parts so far.
  Shapes shapes = 0;
  int steps = 0, conditions = 0, ranks = 0, values = 0;
  int parts = 0, head = -1;  // How many parts it has, and which one stands for its current set.
  int topic = -1;            // An anchor.
  int last_word = -1;        // Where the question names its last step.
  int turn = 0;              // How many of Question::outwards' words its steps have passed.
  Path last_step;
  ItemId of_class = kNone;  // Of its current set, if known.
};

// A partial query in the beam.
struct State {
  Progress progress;
  Query query;
  std::vector<Part> parts;
  Nodes nodes;
  std::shared_ptr<const Nodes> before;  // The set that the last step left, if it passed CVT nodes.
  bool sampled = false;
  bool met_topic = false;  // Once a step has, `query.avoid_topic` is settled.
  bool idle = false;       // Its last step led nowhere new, so it takes no more.
  bool borrowed = false;
  float priority = 0;
  // Filled in when first needed.
  mutable std::optional<std::vector<Path>> paths, cvt_paths;
};

// The operations that a move adds to a query: two for a period, else one.
std::vector<Op> to_ops(const Question& question, const Move& move);

}  // namespace kbqa
