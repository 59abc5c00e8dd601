#include "kbqa/search/grammar.h"

#include <cmath>
#include <random>

#include "kbqa/query/sets.h"
#include "kbqa/query/steps.h"

namespace kbqa {
namespace {

constexpr size_t kItemsCompared = 48;  // Relations or classes that a whole schema is cut down to.
constexpr size_t kMaxQuantities = 4;
constexpr size_t kChoicesPaired = 5;
constexpr size_t kLenders = 3, kPeersRead = 512, kPeersDrawn = 6;
constexpr double kMaxTop = 1000;

bool can_filter_cvts(const State& state) {
  return state.before && state.query.ops.back().kind == Op::kStep;
}

bool fits(const Quantity& quantity, Scale scale) {
  if (scale == Scale::kDay) return quantity.is_date;
  const bool whole_years = quantity.is_date && std::fmod(quantity.first_day, 10000) == 0;
  return quantity.is_number || (scale == Scale::kNumber && whole_years);
}

}  // namespace

Grammar::Grammar(const Question& question, Describer& describer, const Scorer& scorer,
                 const SearchOptions& options)
    : question_(question),
      graph_(question.domain.graph()),
      schema_(graph_.schema()),
      describer_(describer),
      scorer_(scorer),
      options_(options) {
  for (int shape = 0; shape < kShapes; ++shape) {
    const bool plain = shape <= kStep3 || shape == kHas;
    const float gate = plain ? options.gate : options.form_gate;
    if (shape == kStep1 || scorer.shape(bit(shape)) > gate) open_ |= bit(shape);
  }
  open_ = options.shapes.value_or(open_);
  if (open_ & (bit(kHas) | bit(kLacks) | bit(kCompare) | bit(kBetween))) {
    values_ = best_anchors(Progress(question.word_count()), Move::kBetween, 2 * options.values);
  }
  for (size_t i = 0; i < question.anchors.size() && quantities_.size() < kMaxQuantities; ++i) {
    if (question.anchors[i].quantity) quantities_.push_back(i);
  }
}

std::vector<int> Grammar::best_anchors(const Progress& progress, Move::Kind kind, size_t count) {
  std::vector<int> anchors;
  for (size_t i = 0; i < question_.anchors.size(); ++i) {
    if (!question_.anchors[i].quantity) anchors.push_back(i);
  }
  keep_best(anchors, count, [&](int anchor) {
    const Move move{.kind = kind, .anchors = {anchor, -1}};
    return describer_.priority(describer_.draft(progress, move, false).progress);
  });
  return anchors;
}

std::vector<int> Grammar::free_anchors(const State& state, const std::vector<int>& anchors) const {
  std::vector<int> free;
  for (int anchor : anchors) {
    const auto clashes = [&](const Part& part) {
      return part.anchor >= 0 &&
             question_.anchors[part.anchor].span.overlaps(question_.anchors[anchor].span);
    };
    if (free.size() < options_.values && std::ranges::none_of(state.parts, clashes)) {
      free.push_back(anchor);
    }
  }
  return free;
}

std::vector<Path> Grammar::permitted(std::vector<Path> paths) const {
  if (options_.shapes) {
    std::erase_if(paths, [&](Path path) {
      const auto listed = [&](Edge edge) {
        return relation_of(edge) == schema_.type_relation ||
               contains(options_.relations, relation_of(edge));
      };
      return !listed(path.first) || !listed(path.last());
    });
  }
  return paths;
}

const std::vector<Path>& Grammar::paths(const State& state, bool on_cvt) {
  if (!on_cvt) {
    if (!state.paths) {
      state.paths = permitted(possible_steps(graph_, spread(state.nodes, options_.listed)));
    }
    return *state.paths;
  }
  if (!state.cvt_paths) {
    std::vector<Path> onward;
    for (Edge edge : schema_.summary(state.progress.last_step.first).onward) {
      onward.push_back({edge});
    }
    state.cvt_paths = permitted(std::move(onward));
  }
  return *state.cvt_paths;
}

// Read from the value's side, since a sample of a set's nodes could miss a rare relation.
const std::vector<Path>& Grammar::paths_to(int anchor) {
  const auto [entry, added] = paths_to_.try_emplace(anchor);
  if (added) {
    entry->second = permitted(possible_steps(graph_, question_.anchors[anchor].nodes));
    for (Path& path : entry->second) path = path.back();
  }
  return entry->second;
}

std::vector<ItemId> Grammar::closest(const std::vector<ItemId>& items, int slot,
                                     int variant) const {
  std::vector<ItemId> best = items;
  keep_best(best, kItemsCompared, [&](ItemId item) {
    return scorer_.has_vectors() ? scorer_.similarity(slot, variant, item)
                                 : float(schema_.items[item].count);
  });
  return best;
}

void Grammar::entities(std::vector<Move>& out) {
  std::vector<int> topics =
      best_anchors(Progress(question_.word_count()), Move::kEntities, SIZE_MAX);
  // A guess can lead by the words that it covers, until the true name's relation covers them too.
  const auto spelt =
      std::ranges::find_if(topics, [&](int it) { return !question_.anchors[it].is_guess(); });
  if (spelt != topics.end()) likeliest_ = question_.anchors[*spelt].span;
  size_t place = 0;
  std::erase_if(topics, [&](int topic) {
    return ++place > std::max(2 * options_.starts, is_namesake(topic) ? options_.namesakes : 0);
  });
  for (int topic : topics) out.push_back({.kind = Move::kEntities, .anchors = {topic, -1}});
  if (!allows(bit(kEither))) return;
  const size_t paired = std::min(topics.size(), options_.starts);
  for (int a : std::span(topics).first(paired)) {
    for (int b : std::span(topics).first(paired)) {
      if (question_.anchors[a].span.end <= question_.anchors[b].span.begin) {
        out.push_back({.kind = Move::kEntities, .anchors = {a, b}});
      }
    }
  }
}

void Grammar::unnamed_starts(std::vector<Move>& out) {
  if (allows(bit(kClassStart))) {
    for (ItemId item : closest(question_.domain.wording().classes(), kClassSlot, 0)) {
      out.push_back({.kind = Move::kMembers, .of_class = item});
    }
  }
  if (!allows(bit(kEdgeStart))) return;
  std::vector<ItemId> relations = options_.relations;
  for (ItemId item = 0; item < schema_.items.size() && !options_.shapes; ++item) {
    if (schema_.items[item].role == Role::kFact) relations.push_back(item);
  }
  for (int inverse : {0, 1}) {
    for (ItemId item : closest(relations, kClassSlot, inverse)) {
      const Edge arrival = forward(item) + inverse;
      if (schema_.summary(arrival).range == Range::kEntity) {
        out.push_back({.kind = Move::kSources, .path = {reversed(arrival)}});
      }
    }
  }
}

void Grammar::steps(const State& state, std::vector<Move>& out) {
  if (!allows(bit(kStep1 + state.progress.steps))) return;
  // A fact that tells namesakes apart is not the one asked for. In "Who borders both France and
  // Germany?", the second name constrains the answers, though it borders the first as well.
  const Op& last = state.query.ops.back();
  const bool identified =
      !state.progress.steps && state.progress.topic >= 0 && last.kind == Op::kHas;
  for (Path path : paths(state, false)) {
    if (identified && (path == last.path || path == last.path.back())) continue;
    out.push_back({.kind = Move::kStep, .path = path});
  }
  if (options_.lend && state.progress.steps < 2) borrowed_steps(paths(state, false), out);
}

void Grammar::borrowed_steps(const std::vector<Path>& own, std::vector<Move>& out) const {
  std::minstd_rand random(*options_.lend);
  std::vector<Path> offered = own;
  for (size_t i = 0; i < kLenders && !own.empty(); ++i) {
    Nodes peers;
    graph_.sources(own[random() % own.size()].first, peers, kPeersRead);
    NodeId lender = kNone;
    for (size_t draw = 0; draw < kPeersDrawn && !peers.empty(); ++draw) {
      const NodeId peer = peers[random() % peers.size()];
      if (lender == kNone || graph_.degree(peer) > graph_.degree(lender)) lender = peer;
    }
    if (lender == kNone) continue;
    for (Path path : possible_steps(graph_, {lender})) {
      if (contains(options_.relations, relation_of(path.first))) continue;
      if (std::ranges::find(offered, path) != offered.end()) continue;
      offered.push_back(path);
      out.push_back({.kind = Move::kStep, .path = path, .lender = lender});
    }
  }
}

void Grammar::classes(const State& state, std::vector<Move>& out) {
  if (schema_.type_relation == kNone) return;
  std::vector<ItemId> classes;
  if (state.progress.steps == 0) {
    classes = closest(question_.domain.wording().classes(), kClassSlot, 0);
  } else {
    classes = schema_.summary(state.progress.last_step.last()).classes;
  }
  if (classes.size() > 1) {
    Nodes nodes;
    for (NodeId node : spread(state.nodes, 4)) {
      graph_.neighbours(node, forward(schema_.type_relation), nodes, 8);
    }
    for (NodeId node : nodes) {
      const auto found = schema_.class_of_node.find(node);
      if (found != schema_.class_of_node.end()) classes.push_back(found->second);
    }
    make_set(classes);
  }
  for (ItemId item : classes) out.push_back({.kind = Move::kClass, .of_class = item});
}

void Grammar::with_classes(Move move, std::vector<Move>& out) const {
  out.push_back(move);
  const auto& classes = schema_.summary(move.path.last()).classes;
  if (classes.size() < 2) return;
  for (ItemId item : classes) {
    move.of_class = item;
    out.push_back(move);
  }
}

std::vector<Move> Grammar::measures(const State& state, Move move, bool values, bool counts) {
  std::vector<Move> moves;
  for (Path path : paths(state, move.on_cvt)) {
    const Range range = schema_.summary(path.last()).range;
    move.path = path;
    if (range == Range::kNumber || range == Range::kDate) {
      move.scale = range == Range::kDate ? Scale::kDay : Scale::kNumber;
      if (values) moves.push_back(move);
    } else if (counts && !move.on_cvt && relation_of(path.first) != schema_.type_relation) {
      move.scale = Scale::kCount;
      with_classes(move, moves);
    }
  }
  return moves;
}

void Grammar::having(const State& state, bool on_cvt, std::vector<Move>& out) {
  const std::vector<int> values = free_anchors(state, values_);
  const std::vector<Path>& own = paths(state, on_cvt);
  const Op::Kind start = state.query.ops[0].kind;
  // From a whole class, a plain condition only repeats a step from the value.
  const bool plain = allows(bit(kHas)) && (state.query.ops.size() > 1 || start == Op::kEntities);
  const auto offer = [&](Move move) {
    if (plain) out.push_back(move);
    move.negated = true;
    if (allows(bit(kLacks))) out.push_back(move);
  };
  for (size_t i = 0; i < values.size(); ++i) {
    Move move{.kind = Move::kHas, .anchors = {values[i], -1}, .on_cvt = on_cvt};
    // The value itself: "Is Paris the capital of France?", "... other than Texas".
    if (!on_cvt && state.progress.steps + state.progress.ranks > 0) offer(move);
    for (Path path : paths_to(values[i])) {
      move.path = on_cvt ? Path{path.second} : path;
      if (on_cvt && (!path.through_cvt() || path.first != state.progress.last_step.first)) continue;
      if (!on_cvt && state.nodes.size() <= options_.listed &&
          std::ranges::find(own, path) == own.end()) {
        continue;
      }
      move.anchors[1] = -1;
      offer(move);
      if (!allows(bit(kEither)) || i >= kChoicesPaired) continue;
      for (int other : std::span(values).first(std::min(values.size(), kChoicesPaired))) {
        const auto& theirs = paths_to(other);
        if (question_.anchors[values[i]].span.end <= question_.anchors[other].span.begin &&
            std::ranges::find(theirs, path) != theirs.end()) {
          move.anchors[1] = other;
          offer(move);
        }
      }
    }
  }
  if (!allows(bit(kLacks))) return;
  for (Path path : own) {
    with_classes({.kind = Move::kHas, .path = path, .negated = true, .on_cvt = on_cvt}, out);
  }
}

void Grammar::comparisons(const State& state, bool on_cvt, std::vector<Move>& out) {
  const std::vector<int> quantities = free_anchors(state, quantities_);
  const std::vector<int> values = on_cvt ? std::vector<int>{} : free_anchors(state, values_);
  const Move blank{.kind = Move::kCompare, .on_cvt = on_cvt};
  for (Move move : measures(state, blank, true, !quantities.empty())) {
    const auto offer = [&](Test test, int first, int second = -1) {
      move.test = test;
      move.anchors[0] = first;
      move.anchors[1] = second;
      out.push_back(move);
    };
    int previous = -1;
    for (int anchor : quantities) {
      if (!fits(*question_.anchors[anchor].quantity, move.scale)) continue;
      for (Test test :
           {Test::kLess, Test::kAtMost, Test::kAtLeast, Test::kGreater, Test::kEquals}) {
        offer(test, anchor);
      }
      if (previous >= 0) offer(Test::kBetween, previous, anchor);
      previous = anchor;
    }
    if (move.scale == Scale::kCount) continue;
    for (int anchor : values) {
      Nodes ends;
      for (NodeId node : question_.anchors[anchor].nodes) {
        graph_.neighbours(node, move.path.first, ends, 1);
      }
      if (!ends.empty()) offer(Test::kLess, anchor), offer(Test::kGreater, anchor);
    }
  }
}

void Grammar::periods(const State& state, std::vector<Move>& out) {
  const std::vector<Move> dates =
      measures(state, {.kind = Move::kDuring, .on_cvt = true}, true, false);
  for (int anchor : free_anchors(state, quantities_)) {
    const Quantity& quantity = *question_.anchors[anchor].quantity;
    for (Move move : dates) {
      for (const Move& end : dates) {
        if (!quantity.is_date || end.path == move.path || end.scale != move.scale) continue;
        move.end = end.path.first;
        move.anchors[0] = anchor;
        if (fits(quantity, move.scale)) out.push_back(move);
      }
    }
  }
}

void Grammar::conditions(const State& state, std::vector<Move>& out) {
  const int done = state.progress.conditions;
  if (done == kMaxConditions || (done && !allows(bit(kTwoConditions)))) return;
  for (bool on_cvt : {false, true}) {
    if (on_cvt && !can_filter_cvts(state)) continue;
    if (allows(bit(kHas)) || allows(bit(kLacks))) having(state, on_cvt, out);
    if (allows(bit(kCompare))) comparisons(state, on_cvt, out);
    if (on_cvt && allows(bit(kDuring))) periods(state, out);
  }
}

void Grammar::ranks(const State& state, std::vector<Move>& out) {
  const int done = state.progress.ranks;
  const bool values = allows(bit(kRank)), counts = allows(bit(kRankCount));
  if (done == kMaxRanks || (done && !allows(bit(kTwoRanks))) || !(values || counts)) return;
  // One name leaves nothing to choose between, however many namesakes it has.
  const bool one_name = state.progress.topic >= 0 && !(state.progress.shapes & bit(kEither));
  if (one_name && state.progress.steps == 0) return;
  std::vector<int> tops{-1};
  for (int anchor : allows(bit(kTop)) ? free_anchors(state, quantities_) : std::vector<int>{}) {
    const Quantity& quantity = *question_.anchors[anchor].quantity;
    const double top = quantity.is_number && !quantity.is_ordinal ? quantity.number : 0;
    if (top > 1 && top <= kMaxTop && top == std::floor(top)) tops.push_back(anchor);
  }
  for (bool on_cvt : {false, true}) {
    if (on_cvt && !can_filter_cvts(state)) continue;
    for (Move move : measures(state, {.kind = Move::kRank, .on_cvt = on_cvt}, values, counts)) {
      for (int top : tops) {
        move.anchors[0] = top;
        for (bool descending : {true, false}) {
          move.descending = descending;
          out.push_back(move);
        }
      }
    }
  }
}

void Grammar::sums(const State& state, std::vector<Move>& out) {
  if (state.nodes.size() < 2) return;
  for (const Move& move : measures(state, {.kind = Move::kSum}, true, false)) {
    if (move.scale == Scale::kNumber) out.push_back(move);
  }
}

void Grammar::betweens(const State& state, std::vector<Move>& out) {
  if (state.query.ops.size() > 1 || state.query.ops[0].kind != Op::kEntities) return;
  for (int anchor : free_anchors(state, values_)) {
    out.push_back({.kind = Move::kBetween, .anchors = {anchor, -1}});
  }
}

}  // namespace kbqa
