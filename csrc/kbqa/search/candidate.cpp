#include "kbqa/search/candidate.h"

#include <bit>

namespace kbqa {

uint64_t hash_answers(const Candidate& candidate) {
  const auto mix = [](uint64_t hash, uint64_t value) {
    return std::rotl((hash ^ value) * 0x9E3779B97F4A7C15, 29);
  };
  uint64_t hash = static_cast<uint64_t>(candidate.query.finish) + 1;
  for (ItemId relation : candidate.relations) hash = mix(hash, relation);
  if (!candidate.relations.empty()) return hash;
  for (NodeId node : candidate.nodes) hash = mix(hash, node);
  if (!candidate.number && !candidate.sampled) return hash;
  // Many unrelated queries say "no", or agree on a sample. Those are one answer only if they differ
  // in nothing but a direction, as over a symmetric relation.
  hash = mix(hash, candidate.query.summed.first);
  for (const Part& part : candidate.parts) {
    if (part.slot >= kClassSlot && part.anchor < 0) continue;
    const Features& f = part.features;
    hash = mix(mix(mix(hash, part.anchor), part.items[0]), part.items[1]);
    if (part.anchor >= 0) continue;
    for (int test : {item::kUpward, item::kLaterDay, item::kInclusive, item::kNegated}) {
      hash = mix(hash, int(f[test]));
    }
  }
  for (const Op& op : candidate.query.ops) {
    // What a class filter removes shows in the nodes, so one that removes none splits no odds.
    if (op.kind != Op::kClass || candidate.nodes.empty()) hash = mix(hash, op.of_class);
  }
  return mix(hash, candidate.query.avoid_topic);
}

}  // namespace kbqa
