#include "kbqa/search/describer.h"

#include <cmath>

#include "kbqa/query/sets.h"

namespace kbqa {
namespace {

constexpr size_t kMaxQualifierBytes = 90;
constexpr float kSkipCost = 0.3f;  // In fit, for each word.
constexpr float kRangeScale = 3;   // Brings a unit vector's entries near the other features' size.

// "Whose nickname is Ike?" is not answered by a list of nicknames with Ike among them.
bool echoes_alias(const Question& question, const Candidate& candidate) {
  const auto step = std::ranges::find(candidate.parts, kStepSlot, &Part::slot);
  const int topic = candidate.parts[0].anchor;
  if (topic < 0 || step == candidate.parts.end() || !step->features[item::kAlias]) return false;
  return std::ranges::any_of(question.anchors, [&](const Anchor& other) {
    return other.span == question.anchors[topic].span && intersects(other.nodes, candidate.nodes);
  });
}

bool is_condition(const Move& move) {
  return move.kind == Move::kHas || move.kind == Move::kCompare || move.kind == Move::kDuring;
}

}  // namespace

Shapes shapes_of(const Progress& progress, const Move& move) {
  const Shapes either = move.anchors[1] >= 0 ? bit(kEither) : 0;
  const Shapes second = is_condition(move) && progress.conditions ? bit(kTwoConditions) : 0;
  switch (move.kind) {
    case Move::kEntities:
      return either;
    case Move::kMembers:
      return bit(kClassStart);
    case Move::kSources:
      return bit(kEdgeStart);
    case Move::kStep:
      return bit(kStep1 + progress.steps);
    case Move::kHas:
      return second | either | bit(move.negated ? kLacks : kHas);
    case Move::kCompare:
      return second | bit(kCompare);
    case Move::kDuring:
      return second | bit(kDuring);
    case Move::kRank:
      return bit(move.scale == Scale::kCount ? kRankCount : kRank) |
             (move.anchors[0] >= 0 ? bit(kTop) : 0) | (progress.ranks ? bit(kTwoRanks) : 0);
    case Move::kBetween:
      return bit(kBetween);
    default:
      return 0;
  }
}

void Describer::add(Draft& draft, const Part& part) const {
  draft.progress.score += scorer_.score(part, draft.progress.cover).total();
  ++draft.progress.parts;
  draft.parts[draft.count++] = part;
}

Part Describer::item_part(Progress& progress, int slot, ItemId first, ItemId second, int* word) {
  using namespace item;
  Part part{.slot = uint8_t(slot), .parent = int8_t(progress.head), .items = {first, second}};
  Features& f = part.features;
  f[kBias] = 1;
  f[kAbsent] = first == kNone;
  const int topic = progress.topic < 0 ? 0 : question_.anchors[progress.topic].first_word;
  const float share = second == kNone ? 1 : 0.5f;
  for (ItemId id : part.items) {
    if (id == kNone) continue;
    const Alignment found = overlap_.align(id, topic, progress.cover);
    part.corrected |= found.corrected && slot < kAnswerClassSlot;
    f[kMeaningFound] += share * found.meaning;
    f[kSpellingFound] += share * found.spelling;
    f[kWholeNameFound] += share * (found.spelling > 0.99f);
    f[kWorstWord] += share * found.worst_word;
    f[kNewlyCovered] += found.newly_covered;
    f[kContextFound] += share * overlap_.context_found(id, progress.cover);
    f[kNameLength] += share * question_.domain.wording().words(id).names[0].words.size() / 4;
    f[kCommonness] += share * magnitude(schema_.items[id].count + 1, 2000, 10);
    if (const float fit = std::max(found.meaning, found.spelling); fit > f[kBetterHalfFound]) {
      f[kBetterHalfFound] = fit;
      if (word) *word = found.word;
    }
  }
  return part;
}

Part Describer::path_part(Progress& progress, int slot, Path path, int* word) {
  using namespace item;
  if (path.empty()) {
    Part part = item_part(progress, slot, kNone, kNone);
    part.features[kIdentity] = 1;
    return part;
  }
  const ItemId second = path.through_cvt() ? relation_of(path.second) : kNone;
  Part part = item_part(progress, slot, relation_of(path.first), second, word);
  part.variants[0] = is_inverse(path.first);
  part.variants[1] = is_inverse(path.last());
  Features& f = part.features;
  const SchemaItem& relation = schema_.items[relation_of(path.first)];
  const Range range = schema_.summary(path.last()).range;
  f[kInverse] = (part.variants[0] + part.variants[1]) / 2.f;
  f[kInverseMeaning] = f[kInverse] * f[kMeaningFound];
  f[kInverseSpelling] = f[kInverse] * f[kSpellingFound];
  if (relation.names[0].ends_with(" of")) {
    f[kNamesSource] = (is_inverse(path.first) ? 1 : -1) * f[kBetterHalfFound];
  }
  f[kThroughCvt] = path.through_cvt();
  f[kFanOut] = magnitude((relation.count + 1.f) / (schema_.summary(path.first).sources + 1), 20, 3);
  f[kToEntity] = range == Range::kEntity;
  f[kToText] = range == Range::kText;
  f[kToNumber] = range == Range::kNumber;
  f[kToDay] = range == Range::kDate;
  f[kAlias] = relation.role == Role::kAlias;
  f[kTypeRelation] = relation.role == Role::kType;
  f[kRepeats] = path == progress.last_step;
  f[kUndoes] = path == progress.last_step.back();
  return part;
}

void Describer::add_anchor(Draft& draft, int slot, int index, int parent, bool closely) {
  using namespace anchor;
  Progress& progress = draft.progress;
  const Anchor& span = question_.anchors[index];
  Part part{.slot = uint8_t(slot),
            .parent = int8_t(parent),
            .anchor = int16_t(index),
            .features = span.features};
  Features& f = part.features;
  for (size_t w = span.first_word; w < span.end_word; ++w) {
    for (size_t channel = 0; channel < kChannels; ++channel) {
      float& covered = progress.cover[channel][w];
      covered = std::min(1.f, covered + question_.share(w, span.span));
    }
  }
  f[kSecondChoice] = draft.count && draft.parts[draft.count - 1].anchor >= 0;
  if (progress.topic >= 0) {
    const Anchor& topic = question_.anchors[progress.topic];
    f[kAfterTopic] = span.first_word > topic.first_word;
    f[kBesideTopic] = span.first_word == topic.end_word || span.end_word == topic.first_word;
  }
  if (closely && f[kBare] && span.nodes.size() == 1) {
    const auto [entry, added] = qualifiers_.try_emplace(span.nodes[0]);
    if (added) {
      const Domain& domain = question_.domain;
      const std::string label = fold(domain.graph().label(span.nodes[0], question_.text.language));
      const size_t open = label.rfind('(');
      if (open != label.npos && label.size() - open < kMaxQualifierBytes) {
        entry->second = domain.lexicon().read(label.substr(open + 1));
      }
    }
    // A qualifier explains words, but leaves them free for the relations too.
    Profile cover = progress.cover;
    const Alignment found = overlap_.align(entry->second, span.first_word, cover);
    std::copy_n(cover[kTouched], question_.word_count(), progress.cover[kTouched]);
    f[kQualifierSpelling] = found.spelling;
    f[kQualifierMeaning] = found.newly_covered;
  }
  add(draft, part);
}

void Describer::add_class(Draft& draft, int slot, ItemId of_class, int parent) {
  Part part = item_part(draft.progress, slot, of_class, kNone);
  part.parent = parent;
  add(draft, part);
}

void Describer::add_topic(Draft& draft, const Move& move, bool closely) {
  Progress& progress = draft.progress;
  for (int index : move.anchors) {
    if (index >= 0) add_anchor(draft, kTopicSlot, index, progress.head, closely);
    progress.head = 0;
    progress.topic = move.anchors[0];
  }
  const Nodes& topic = question_.anchors[progress.topic].nodes;
  if (!closely || schema_.type_relation == kNone) return;
  Nodes classes;
  question_.domain.graph().neighbours(topic[0], forward(schema_.type_relation), classes, 8);
  float best = -INFINITY;
  for (NodeId node : classes) {
    const auto found = schema_.class_of_node.find(node);
    if (found == schema_.class_of_node.end()) continue;
    Progress trial = progress;
    const Part part = item_part(trial, kClassSlot, found->second, kNone);
    if (const float score = scorer_.score(part, trial.cover).total(); score > best) {
      best = score;
      progress.of_class = found->second;
    }
  }
  if (progress.of_class == kNone) return;
  // The class word may be meant for the answer, as in "Which states border Texas?".
  const Profile cover = progress.cover;
  add_class(draft, kClassSlot, progress.of_class, 0);
  std::copy_n(cover[kUsed], question_.word_count(), progress.cover[kUsed]);
}

// DPQA's walk: each step takes the next words that fit it, and no later step goes back before them.
void Describer::take_turn(Progress& progress, Part& step) {
  const size_t n = question_.word_count();
  const ItemId last = step.items[step.items[1] != kNone];
  const float *first_half = overlap_.profile(step.items[0], false),
              *second_half = overlap_.profile(last, false);
  const auto touch = [&](ItemChannel channel, int w) {
    return std::max(first_half[channel * n + w], second_half[channel * n + w]);
  };
  float* taken = progress.cover[kTaken];
  int words[kMaxWords], turns[kMaxWords], count = 0, turn = 0;
  question_.outwards(progress.topic < 0 ? nullptr : &question_.anchors[progress.topic], [&](int w) {
    if (turn++ >= progress.turn && taken[w] < 0.5f) words[count] = w, turns[count++] = turn;
  });
  step.features[item::kNoWordsLeft] = count == 0;
  if (count == 0) return;
  const auto worth = [&](int i) { return touch(kFit, words[i]) - kSkipCost * i; };
  int best = 0;
  for (int i = 1; i < count; ++i) best = worth(i) > worth(best) ? i : best;
  step.features[item::kFitInTurn] = touch(kFit, words[best]);
  step.features[item::kSkipped] = best;
  const int length = question_.domain.wording().words(last).names[0].words.size();
  const int end = std::min(count, best + length + (step.items[1] != kNone));
  do {
    taken[words[best]] = 1;
    progress.turn = turns[best];
  } while (++best < end && touch(kFit, words[best]) > 0.5f);
}

void Describer::add_step(Draft& draft, Path path) {
  using namespace item;
  Progress& progress = draft.progress;
  int word = -1;
  Part part = path_part(progress, kStepSlot + progress.steps, path, &word);
  if (word >= 0 && progress.topic >= 0) {
    // Words after the topic bind before those ahead of it: "the age of Ann's father".
    const Anchor& topic = question_.anchors[progress.topic];
    const auto distance = [&](int at) {
      const int ahead = int(topic.first_word) - at;
      return ahead > 0 ? ahead : at - int(topic.end_word) + 1;
    };
    const auto order = [&](int at) { return distance(at) + (at < int(topic.first_word) ? 4 : 0); };
    Features& f = part.features;
    const float fit = f[kBetterHalfFound];
    f[kDistance] = fit * std::log1p(float(std::max(distance(word), 0))) / 2;
    f[kAfterTopic] = fit * (word >= int(topic.end_word));
    if (progress.last_word >= 0) {
      f[kFurtherOut] = fit * (order(word) > order(progress.last_word) ? 1 : -1);
    }
  }
  take_turn(progress, part);
  progress.head = progress.parts;
  add(draft, part);
  progress.last_word = word;
  progress.last_step = path;
  progress.of_class = kNone;
  ++progress.steps;
}

void Describer::add_filter(Draft& draft, const Move& move) {
  using namespace item;
  Progress& progress = draft.progress;
  const int self = progress.parts;
  const int slot = is_condition(move) ? kConditionSlot + progress.conditions++
                                      : kRankSlot + std::min(progress.ranks++, kMaxRanks - 1);
  // The anchors take their words first, so that the relation can't be matched inside a name.
  for (int index : move.anchors) {
    if (index < 0) continue;
    add_anchor(draft, kValueSlot + std::min(progress.values, kMaxConditions - 1), index, self,
               true);
  }
  progress.values += move.anchors[0] >= 0;

  Part part = path_part(progress, slot, move.path);
  Features& f = part.features;
  const bool compares = move.kind == Move::kCompare;
  f[kNegated] = move.negated;
  f[kOnCvt] = move.on_cvt;
  f[kHasValue] = move.anchors[0] >= 0;
  f[kCounted] = move.scale == Scale::kCount;
  f[kSummed] = move.kind == Move::kSum;
  f[kEquals] = compares && move.test == Test::kEquals;
  f[kRange] = move.kind == Move::kDuring || (compares && move.test == Test::kBetween);
  f[kInclusive] = compares && (move.test == Test::kAtLeast || move.test == Test::kAtMost);
  f[kAgainstEntity] = compares && !question_.anchors[move.anchors[0]].quantity;
  if (move.kind == Move::kRank || (compares && move.test < Test::kEquals)) {
    const bool upward = compares ? move.test >= Test::kAtLeast : move.descending;
    f[move.scale == Scale::kDay ? kLaterDay : kUpward] = upward ? 1 : -1;
    // Which way "oldest" points depends on the relation: an age, or a year of birth.
    if (move.scale != Scale::kCount) part.variants[0] = part.variants[1] = !upward;
  }
  add(draft, part);
  if (draft.count > 1) {
    std::rotate(draft.parts, draft.parts + draft.count - 1, draft.parts + draft.count);
  }

  if (move.of_class != kNone) {
    add_class(draft, kCountedSlot, move.of_class, self);
  } else if (!move.path.empty() && (move.scale == Scale::kCount || move.anchors[0] < 0)) {
    const auto& classes = schema_.summary(move.path.last()).classes;
    if (classes.size() == 1) add_class(draft, kCountedSlot, classes[0], self);
  }
}

Draft Describer::draft(const Progress& progress, const Move& move, bool closely) {
  Draft draft{progress};
  Progress& next = draft.progress;
  next.shapes |= shapes_of(progress, move);
  switch (move.kind) {
    case Move::kEntities:
      add_topic(draft, move, closely);
      break;
    case Move::kMembers:
    case Move::kClass:
      add_class(draft, kClassSlot + next.steps, move.of_class, next.head);
      next.of_class = move.of_class;
      next.head = std::max(next.head, 0);
      break;
    case Move::kSources:
      add(draft, path_part(next, kClassSlot, move.path.back()));
      // "The cheapest" names the price both as what they all have and as what to rank by.
      std::copy_n(progress.cover[kUsed], question_.word_count(), next.cover[kUsed]);
      next.head = 0;
      break;
    case Move::kStep:
      add_step(draft, move.path);
      break;
    case Move::kBetween:
      add_anchor(draft, kValueSlot, move.anchors[0], next.head, true);
      break;
    default:
      add_filter(draft, move);
  }
  return draft;
}

float Describer::priority(const Progress& progress) const {
  return progress.score + scorer_.coverage(progress.cover) + scorer_.shape(progress.shapes);
}

void Describer::mark(State& state, size_t index, item::Feature feature) const {
  Part& part = state.parts[index];
  const float before = scorer_.score(part, state.progress.cover).features;
  part.features[feature] = 1;
  state.progress.score += scorer_.score(part, state.progress.cover).features - before;
  state.priority = priority(state.progress);
}

Part Describer::range_part(Path last_step) const {
  Part part{.slot = kRangeSlot, .range = last_step.last()};
  if (last_step.empty()) return part;
  const Phrase& values = question_.domain.ranges().of(part.range);
  for (size_t i = 0; i < kFeatures; ++i) {
    part.features[i] = kRangeScale * values.words[0].scale * values.vectors[i];
  }
  return part;
}

Part Describer::coverage_part(const Candidate& candidate) const {
  using namespace whole;
  const Graph& graph = question_.domain.graph();
  const Nodes &nodes = candidate.nodes, &topic = candidate.query.ops[0].nodes;
  Part part{.slot = kCoverageSlot};
  Features& f = part.features;
  f[kBias] = 1;
  f[kSize] = magnitude(nodes.size() + 1, 50, 3);
  f[kSingle] = nodes.size() == 1;
  f[kEmpty] = nodes.empty();
  f[kSampled] = candidate.sampled;
  if (!nodes.empty()) {
    const Value value = graph.value(nodes[0]);
    const bool number = !std::isnan(value.number), day = !std::isnan(value.day);
    if (candidate.query.finish == Finish::kList) {
      f[kNumbers] = number;
      f[kDays] = day;
      f[graph.kind(nodes[0]) == NodeKind::kLiteral ? kTexts : kEntities] = !number && !day;
      f[kHoldsTopic] = intersects(nodes, topic);
      f[kOnlyTopic] = nodes == topic;
      f[kPopularity] = magnitude(graph.degree(nodes[0]) + 1, 400, 5);
    }
    f[kCountsNumbers] = candidate.query.finish == Finish::kCount && number;
  }
  for (size_t w = 0; w < question_.word_count(); ++w) {
    const float left = question_.phrase.words[w].rarity * (1 - candidate.cover[kTouched][w]);
    f[kUnexplained] += left / 3;
    f[kMostUnexplained] = std::max(f[kMostUnexplained], left);
  }
  for (const Anchor& span : question_.anchors) {
    const Features& of = span.features;
    if (of[anchor::kNested] || of[anchor::kPartial]) continue;
    float left = 0;
    for (size_t w = span.first_word; w < span.end_word; ++w) left += 1 - candidate.cover[kUsed][w];
    left /= span.end_word - span.first_word;
    float& unused = f[span.quantity ? kUnusedNumber : kUnusedName];
    unused = std::max(unused, left * (span.quantity ? 1 : of[anchor::kRarity]));
    if (nodes.size() == 1 && span.nodes == nodes && left > 0.5f) f[kNamedInQuestion] = 1;
    if (left > 0.5f && candidate.query.finish == Finish::kList && intersects(nodes, span.nodes)) {
      f[kHoldsUnusedName] = 1;
    }
  }
  if (echoes_alias(question_, candidate)) f[kHoldsUnusedName] = 1;
  return part;
}

void Describer::complete(const Progress& progress, Candidate& candidate) {
  // The answer's type is checked against all words but the names, whatever has used them.
  Progress answer = progress;
  const auto reset = [&] {
    std::copy_n(progress.cover[kAnchored], question_.word_count(), answer.cover[kUsed]);
  };
  const size_t first = candidate.parts.size();
  reset();
  candidate.parts.push_back(item_part(answer, kAnswerClassSlot, progress.of_class, kNone));
  reset();
  answer.last_step = {};
  candidate.parts.push_back(path_part(answer, kLastRelationSlot, progress.last_step));
  candidate.parts.push_back(range_part(progress.last_step));
  candidate.parts.push_back(coverage_part(candidate));
  Part& shape = candidate.parts.emplace_back(Part{.slot = kShapeSlot});
  for (int i = 0; i < kShapes; ++i) shape.features[i] = (candidate.shapes & bit(i)) != 0;

  candidate.score = progress.score;
  for (size_t i = first; i < candidate.parts.size(); ++i) {
    candidate.parts[i].parent = progress.head;
    candidate.score += scorer_.score(candidate.parts[i], candidate.cover).total();
  }
}

}  // namespace kbqa
