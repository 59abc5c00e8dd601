#include "kbqa/search/beam.h"

#include <cmath>
#include <map>

#include "kbqa/query/sets.h"

namespace kbqa {
namespace {

using States = std::vector<State>;
using Lister = void (Grammar::*)(const State&, std::vector<Move>&);

// Many moves lead nowhere, so more are run than the beam holds, but not without bound.
constexpr size_t kTriesPerPlace = 5;
constexpr size_t kClassesTried = 3;
// What a sampled set keeps when a comparison rejects the whole sample.
constexpr size_t kStandIns = 4;
// A topic has yet to show its relations, so it may lag further behind than the margin.
constexpr float kStartLeeway = 2;
constexpr uint64_t kFlagValuesHeld = 3;  // Yes, no and unknown.
constexpr float kLaneMargins = 3;        // How far a whole lane may lag, in margins.
constexpr float kConditionLikely = 0;    // In log odds.
constexpr size_t kAwaitingBreadth = 4;
constexpr size_t kStagesAtLeisure = 6;

struct Option {
  const State* from;
  Move move;
  float priority;
};

class Beam {
 public:
  Beam(const Question& question, Overlap& overlap, const Scorer& scorer,
       const SearchOptions& options)
      : question_(question),
        options_(options),
        scorer_(scorer),
        describer_(question, overlap, scorer),
        grammar_(question, describer_, scorer, options),
        executor_(question.domain.graph(), options.sampling) {}

  std::vector<Candidate> run() {
    // A query that has yet to use a name or a superlative lags behind those that have, though it
    // may be the right one. So each competes only with those that have done as much.
    std::vector<States> lanes = start();
    for (int steps = 0; !lanes.empty(); ++steps) {
      for (size_t i = 0; i < lanes.size(); ++i) {
        add_lane(lanes, advance(lanes[i], &Grammar::conditions));
      }
      for (size_t i = 0, unranked = lanes.size(); i < unranked; ++i) {
        add_lane(lanes, advance(lanes[i], &Grammar::ranks));
      }
      for (const States& lane : lanes) finish(lane);
      if (steps == kMaxSteps || !grammar_.allows(bit(kStep1 + steps))) break;
      lanes = step(std::move(lanes), steps);
    }
    keep_best(candidates_, options_.candidates, [](const Candidate& c) { return c.score; });
    std::erase_if(candidates_,
                  [&](const Candidate& c) { return c.score < best_ - options_.margin; });
    return std::move(candidates_);
  }

 private:
  static void add_lane(std::vector<States>& lanes, States lane) {
    if (!lane.empty()) lanes.push_back(std::move(lane));
  }

  // Lanes that have done as much merge, and those too far behind to catch up end.
  std::vector<States> step(std::vector<States> lanes, int steps) {
    std::map<std::tuple<bool, int, int>, States> merged;
    float best = -INFINITY;
    for (States& lane : lanes) {
      for (State& state : lane) {
        if (state.idle || state.nodes.empty()) continue;
        const Progress& done = state.progress;
        best = std::max(best, state.priority);
        merged[{done.topic < 0, done.conditions, done.ranks}].push_back(std::move(state));
      }
    }
    lanes.clear();
    for (auto& [done, lane] : merged) {
      prune(lane, steps ? options_.width : SIZE_MAX, steps ? 0 : kStartLeeway);
      if (lane[0].priority < best - (hurried() ? 1 : kLaneMargins) * options_.margin) continue;
      add_lane(lanes, take_steps(lane));
    }
    return lanes;
  }

  void prune(States& states, size_t width, float leeway = 0) const {
    std::erase_if(states, [](const State& state) { return state.nodes.empty(); });
    keep_best(states, width, [](const State& state) { return state.priority; });
    while (!states.empty() &&
           states.back().priority < states[0].priority - options_.margin - leeway) {
      states.pop_back();
    }
  }

  Option rate(const State& from, const Move& move) {
    return {&from, move, describer_.priority(describer_.draft(from.progress, move).progress)};
  }

  // The moves from all of `states`, the best first.
  std::vector<Option> options(const States& states, Lister lister, size_t count) {
    std::vector<Option> options;
    std::vector<Move> moves;
    for (const State& state : states) {
      if (options.size() >= (hurried() ? 1 : options_.moves)) break;
      if (state.nodes.empty()) continue;
      moves.clear();
      (grammar_.*lister)(state, moves);
      for (const Move& move : moves) options.push_back(rate(state, move));
    }
    scored_ += options.size();
    keep_best(options, count, [](const Option& option) { return option.priority; });
    return options;
  }

  // With many forms likely on a dense graph, the lanes multiply. Then only the leaders go on.
  bool hurried() const { return scored_ / kStagesAtLeisure > options_.moves; }

  bool is_namesake(const Move& move) const {
    return move.anchors[0] >= 0 && move.anchors[1] < 0 && grammar_.is_namesake(move.anchors[0]);
  }

  // Whether a step only leads to where it began, or from a name to what it names. Going on from
  // there would pad a query with a step that the question doesn't ask for.
  bool is_idle(const State& from, const State& next) const {
    if (next.parts[from.parts.size()].features[item::kWholeNameFound]) return false;
    if (next.nodes == from.nodes) return true;
    if (from.progress.steps || from.progress.topic < 0) return false;
    const Span span = question_.anchors[from.progress.topic].span;
    return next.parts[from.parts.size()].features[item::kAlias] &&
           std::ranges::any_of(question_.anchors, [&](const Anchor& other) {
             return other.span == span && intersects(other.nodes, next.nodes);
           });
  }

  std::vector<States> start() {
    const State blank{Progress(question_.word_count())};
    std::vector<States> lanes;
    for (const auto lister : {&Grammar::entities, &Grammar::unnamed_starts}) {
      std::vector<Move> moves;
      (grammar_.*lister)(moves);
      std::vector<Option> options;
      for (const Move& move : moves) options.push_back(rate(blank, move));
      const size_t width = lister == &Grammar::entities ? options_.starts : options_.width;
      keep_best(options, SIZE_MAX, [](const Option& option) { return option.priority; });
      // Little but their relations tells namesakes apart, so all of the likeliest name's go on.
      size_t place = 0;
      std::erase_if(options,
                    [&](const Option& it) { return ++place > width && !is_namesake(it.move); });
      add_lane(lanes, run_best(options, options.size(), kStartLeeway));
    }
    if (grammar_.allows(bit(kAsk)) && !lanes.empty()) {
      // "Is Paris a city?"
      for (const Option& option : options(lanes[0], &Grammar::classes, options_.width)) {
        if (option.from->progress.topic < 0) continue;
        add_candidate(play(*option.from, option.move), Finish::kExists, bit(kAsk));
      }
    }
    return lanes;
  }

  States advance(const States& states, Lister lister) {
    return run_best(options(states, lister, breadth(states) * kTriesPerPlace), options_.width);
  }

  // In "Yale's poets" no word says which step to take, and only the other name will tell. So more
  // steps stay in the running until a condition has had its turn.
  size_t breadth(const States& states) const {
    const bool awaited = scorer_.shape(bit(kHas)) > kConditionLikely && !states.empty() &&
                         !states[0].progress.conditions && states[0].progress.steps < 2;
    return options_.width * (awaited ? kAwaitingBreadth : 1);
  }

  States take_steps(const States& states) {
    const size_t width = breadth(states);
    States typed;
    typed.reserve(width);
    for (State& state : run_best(options(states, &Grammar::steps, width * kTriesPerPlace), width)) {
      if (std::optional<State> avoiding = fork_at_topic(state)) classify(*avoiding, typed);
      classify(state, typed);
    }
    prune(typed, 2 * width);
    return typed;
  }

  // Runs options in order until `width` have led somewhere. One that leaves nothing is kept as well
  // where "no" or 0 could be the answer.
  States run_best(const std::vector<Option>& options, size_t width, float leeway = 0) {
    States next;
    next.reserve(std::min(width, options.size()));  // A state is too large to move twice.
    size_t alive = 0, dead = 0;
    float best = -INFINITY;
    const bool wants_none = grammar_.allows(bit(kAsk)) || grammar_.allows(bit(kCount));
    for (const Option& option : options) {
      if (alive == width || option.priority < best - options_.margin - leeway) break;
      State state = play(*option.from, option.move);
      if (!state.nodes.empty()) {
        ++alive;
        best = std::max(best, option.priority);
      } else if (!wants_none || option.move.kind <= Move::kStep || dead++ >= width) {
        continue;
      }
      next.push_back(std::move(state));
    }
    return next;
  }

  // The state with a move's parts, but not yet its operations.
  State describe(const State& from, const Move& move) {
    const Draft draft = describer_.draft(from.progress, move);
    State next{draft.progress, from.query,     {},        {},           from.before,
               from.sampled,   from.met_topic, from.idle, from.borrowed};
    next.parts.reserve(from.parts.size() + draft.count);
    next.parts = from.parts;
    next.parts.insert(next.parts.end(), draft.parts, draft.parts + draft.count);
    next.priority = describer_.priority(next.progress);
    return next;
  }

  State play(const State& from, const Move& move) {
    State next = describe(from, move);
    std::vector<Op>& ops = next.query.ops;
    for (Op& op : to_ops(question_, move)) {
      (move.on_cvt ? ops.back().inner : ops).push_back(std::move(op));
    }
    if (move.lender == kNone) {
      next.nodes = executor_.apply(ops.back(), move.on_cvt ? *from.before : from.nodes);
    } else {
      next.nodes = executor_.apply(ops.back(), {move.lender});
      next.borrowed = true;
    }
    next.sampled |= executor_.take_cut();
    if (ops.back().kind == Op::kStep && next.query.avoid_topic) {
      next.nodes = difference(next.nodes, ops[0].nodes);
    }
    if (move.kind == Move::kStep) {
      next.idle = is_idle(from, next);
      if (ops.size() == 2 && ops[0].nodes.size() > 1) drop_dead_topics(from, next);
      next.before = move.path.through_cvt() ? std::make_shared<Nodes>(from.nodes) : nullptr;
    } else if (move.kind > Move::kStep) {
      // Comparing one named entity can say yes or no, but chooses nothing to go on from.
      next.idle |= move.kind == Move::kCompare && !next.progress.steps && from.nodes.size() == 1;
      if (next.nodes.empty() && next.sampled && (move.kind == Move::kCompare || move.negated)) {
        next.nodes = spread(from.nodes, kStandIns);
      }
      if (next.nodes.empty()) describer_.mark(next, from.parts.size(), item::kLeavesNothing);
      if (next.nodes == from.nodes) describer_.mark(next, from.parts.size(), item::kChangesNothing);
    }
    return next;
  }

  // Of several namesakes, only those that the first step leads anywhere from were meant.
  void drop_dead_topics(const State& from, State& next) {
    if (next.nodes.empty() || next.progress.shapes & bit(kEither)) return;
    Nodes& topics = next.query.ops[0].nodes;
    topics = executor_.apply({.kind = Op::kHas, .path = next.progress.last_step}, topics);
    executor_.take_cut();
    if (topics.empty()) topics = from.nodes;
    if (topics.size() == 1) describer_.mark(next, from.parts.size(), item::kChangesNothing);
  }

  // The first time that a step comes back to the topic, the query may avoid it from then on or not.
  std::optional<State> fork_at_topic(State& state) {
    const Nodes& topic = state.query.ops[0].nodes;
    if (state.met_topic || !intersects(state.nodes, topic)) return std::nullopt;
    state.met_topic = true;
    State avoiding = state;
    describer_.mark(state, state.progress.head, item::kReturnsToTopic);
    avoiding.nodes = difference(state.nodes, topic);
    if (avoiding.nodes.empty()) return std::nullopt;
    avoiding.query.avoid_topic = true;
    describer_.mark(avoiding, avoiding.progress.head, item::kAvoidsTopic);
    return avoiding;
  }

  // Adds a step's result with the class that all of its nodes share, and cut down to other classes.
  void classify(State& state, States& out) {
    std::vector<Move> moves;
    grammar_.classes(state, moves);
    const bool uniform = moves.size() == 1;
    keep_best(moves, kClassesTried + options_.width / 4,
              [&](const Move& move) { return uniform ? 0 : rate(state, move).priority; });
    bool shared = false;
    for (const Move& move : moves) {
      State next = uniform ? describe(state, move) : play(state, move);
      if (uniform) {
        next.nodes = std::move(state.nodes);
        describer_.mark(next, state.parts.size(), item::kChangesNothing);
      } else if (next.nodes.empty()) {
        if (grammar_.allows(bit(kCount))) add_candidate(next, Finish::kCount, bit(kCount));
        continue;
      } else if (next.nodes != state.nodes || next.sampled) {
        out.push_back(std::move(next));
        continue;
      } else {
        next.query.ops.pop_back();
      }
      if (!std::exchange(shared, true)) out.push_back(std::move(next));
    }
    if (!shared) out.push_back(std::move(state));
  }

  void finish(const States& states) {
    for (const State& state : states) {
      const bool bare = state.query.ops.size() == 1, named = state.progress.topic >= 0;
      if (bare && named) continue;
      // The one entity that a question names is not its answer, whatever else is true of it.
      const bool echoes = named && !state.progress.steps && state.query.ops[0].nodes.size() == 1;
      if (!state.nodes.empty() && !echoes) add_candidate(state, Finish::kList, 0);
      if (grammar_.allows(bit(kCount))) add_candidate(state, Finish::kCount, bit(kCount));
      if (grammar_.allows(bit(kAsk)) && !bare) {
        add_candidate(state, ends_on_flag(state) ? Finish::kList : Finish::kExists, bit(kAsk));
      }
    }
    if (grammar_.allows(bit(kSum)) || grammar_.allows(bit(kAverage))) {
      for (const Option& option : options(states, &Grammar::sums, options_.width)) {
        State state = argument(option);
        state.query.summed = option.move.path;
        if (grammar_.allows(bit(kSum))) add_candidate(state, Finish::kSum, bit(kSum));
        if (grammar_.allows(bit(kAverage))) add_candidate(state, Finish::kAverage, bit(kAverage));
      }
    }
    if (grammar_.allows(bit(kBetween))) {
      for (const Option& option :
           options(states, &Grammar::betweens, options_.width * kTriesPerPlace)) {
        State state = argument(option);
        state.query.other = question_.anchors[option.move.anchors[0]].nodes;
        add_candidate(state, Finish::kBetween, 0);
      }
    }
  }

  // A relation such as "is fictional" holds its own yes or no: that it has a value says nothing.
  bool ends_on_flag(const State& state) const {
    const Op& last = state.query.ops.back();
    if (last.kind != Op::kStep || state.nodes.size() != 1) return false;
    const Schema& schema = question_.domain.schema();
    const uint64_t values = schema.summary(reversed(last.path.last())).sources;
    return values <= kFlagValuesHeld && schema.summary(last.path.last()).sources > values;
  }

  State argument(const Option& option) {
    State state = describe(*option.from, option.move);
    state.nodes = option.from->nodes;
    return state;
  }

  void add_candidate(const State& state, Finish finish, Shapes shapes) {
    // The parts that are still to come seldom make up more than the margin again.
    if (state.priority + scorer_.shape(shapes) < best_priority_ - 2 * options_.margin) return;
    Candidate candidate{state.query, state.parts, state.progress.cover,
                        state.progress.shapes | shapes};
    candidate.query.finish = finish;
    candidate.nodes = state.nodes;
    candidate.borrowed = state.borrowed;
    Outcome outcome;
    executor_.finish(candidate.query, state.nodes, outcome);
    candidate.sampled = executor_.take_cut() || state.sampled;
    if (finish != Finish::kList && !outcome.number && outcome.relations.empty()) return;
    candidate.number = outcome.number;
    candidate.relations = std::move(outcome.relations);
    describer_.complete(state.progress, candidate);
    best_priority_ = std::max(best_priority_, state.priority + scorer_.shape(shapes));
    best_ = std::max(best_, candidate.score);
    if (candidate.score < best_ - options_.margin) return;
    candidate.answer_hash = hash_answers(candidate);
    candidates_.push_back(std::move(candidate));
  }

  const Question& question_;
  const SearchOptions& options_;
  const Scorer& scorer_;
  Describer describer_;
  Grammar grammar_;
  Executor executor_;
  std::vector<Candidate> candidates_;
  size_t scored_ = 0;
  float best_ = -INFINITY, best_priority_ = -INFINITY;
};

}  // namespace

std::vector<Candidate> search(const Question& question, Overlap& overlap, const Scorer& scorer,
                              const SearchOptions& options) {
  if (question.word_count() == 0) return {};
  return Beam(question, overlap, scorer, options).run();
}

}  // namespace kbqa
