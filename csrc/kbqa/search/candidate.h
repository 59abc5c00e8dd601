#pragma once

#include <optional>
#include <vector>

#include "kbqa/query/query.h"
#include "kbqa/search/overlap.h"

namespace kbqa {

// One relation, class or anchor of a candidate query: a node of the graph that the GNN reads.
struct Part {
  uint8_t slot = 0;
  int8_t parent = -1;  // The part that it hangs from.
  int16_t anchor = -1;
  ItemId items[2] = {kNone, kNone};  // Two for a pass through a CVT node.
  uint8_t variants[2] = {0, 0};
  Edge range = kNone;
  Features features{};
  bool corrected = false;
};

// A whole query with what its score is made of. Nothing here but `score` depends on the heads.
struct Candidate {
  Query query;
  std::vector<Part> parts;
  Profile cover;
  Shapes shapes = 0;
  float score = 0;

  // Its answers as far as the search looked.
  Nodes nodes;
  std::optional<double> number;
  std::vector<ItemId> relations;
  bool sampled = false;
  uint64_t answer_hash = 0;

  // Against known answers, in training.
  bool borrowed = false;  // It rests on a fact that SearchOptions::lend made up.
  float f1 = 0;
  bool right = false;
};

// Equal for candidates that are to count as one answer.
uint64_t hash_answers(const Candidate& candidate);

}  // namespace kbqa
