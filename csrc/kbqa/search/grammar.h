#pragma once

#include "kbqa/query/execute.h"
#include "kbqa/search/describer.h"

namespace kbqa {

struct SearchOptions {
  size_t starts = 10;     // Topics to try.
  size_t namesakes = 64;  // Or this many, of the likeliest name that is spelt in full.
  size_t width = 14;      // Partial queries kept at each stage.
  size_t values = 6;      // Anchors to try in a condition.
  size_t listed = 24;     // Nodes of a set whose edges are read.
  // Once this many moves have been scored at one stage, the worse partial queries get none.
  size_t moves = 400;
  size_t candidates = 6;
  float margin = 6;        // Nothing further behind the best is kept.
  float gate = -3.5f;      // A form with lower log odds isn't tried.
  float form_gate = gate;  // The same for all but chains and intersections, which cost less.
  Sampling sampling = {48, 1024};
  // Training can confine the search to the forms and the relations that it knows to be right.
  std::optional<Shapes> shapes;
  std::vector<ItemId> relations;
  // Training can also lend a topic the facts of a similar node, other than `relations`, to make
  // the wrong turns that a fuller graph would offer. This seeds the choice of that node.
  std::optional<uint32_t> lend;
};

inline const SearchOptions kFastSearch{.starts = 4,
                                       .namesakes = 10,
                                       .width = 8,
                                       .values = 4,
                                       .listed = 8,
                                       .moves = 60,
                                       .candidates = 4,
                                       .margin = 3.5f,
                                       .gate = -2.5f,
                                       .form_gate = -1.2f};
inline const SearchOptions kThoroughSearch{
    .starts = 20, .width = 40, .values = 10, .moves = 4000, .margin = 9};

// Lists the moves that the query grammar allows, and that the heads think worth trying.
class Grammar {
 public:
  Grammar(const Question& question, Describer& describer, const Scorer& scorer,
          const SearchOptions& options);

  bool allows(Shapes shapes) const { return (shapes & ~open_) == 0; }

  bool is_namesake(int anchor) const { return question_.anchors[anchor].span == likeliest_; }

  void entities(std::vector<Move>& out);
  void unnamed_starts(std::vector<Move>& out);
  void steps(const State& state, std::vector<Move>& out);
  void classes(const State& state, std::vector<Move>& out);
  void conditions(const State& state, std::vector<Move>& out);
  void ranks(const State& state, std::vector<Move>& out);
  void sums(const State& state, std::vector<Move>& out);
  void betweens(const State& state, std::vector<Move>& out);

 private:
  const std::vector<Path>& paths(const State& state, bool on_cvt);
  const std::vector<Path>& paths_to(int anchor);
  std::vector<Path> permitted(std::vector<Path> paths) const;
  std::vector<int> best_anchors(const Progress& progress, Move::Kind kind, size_t count);
  std::vector<int> free_anchors(const State& state, const std::vector<int>& anchors) const;
  std::vector<ItemId> closest(const std::vector<ItemId>& items, int slot, int variant) const;
  // Each measure of the state's nodes, as a copy of `move`.
  std::vector<Move> measures(const State& state, Move move, bool values, bool counts);
  void borrowed_steps(const std::vector<Path>& own, std::vector<Move>& out) const;
  void with_classes(Move move, std::vector<Move>& out) const;
  void having(const State& state, bool on_cvt, std::vector<Move>& out);
  void comparisons(const State& state, bool on_cvt, std::vector<Move>& out);
  void periods(const State& state, std::vector<Move>& out);

  const Question& question_;
  const Graph& graph_;
  const Schema& schema_;
  Describer& describer_;
  const Scorer& scorer_;
  const SearchOptions& options_;
  Shapes open_ = 0;
  Span likeliest_;                        // Set by entities().
  std::vector<int> values_, quantities_;  // Anchors.
  std::unordered_map<int, std::vector<Path>> paths_to_;
};

// Keeps the `count` entries with the highest key, the best first. Ties keep their order.
template <class T, class Key>
void keep_best(std::vector<T>& entries, size_t count, Key key) {
  std::vector<std::pair<float, size_t>> order(entries.size());
  for (size_t i = 0; i < entries.size(); ++i) order[i] = {-key(entries[i]), i};
  count = std::min(count, entries.size());
  std::nth_element(order.begin(), order.begin() + count, order.end());
  std::sort(order.begin(), order.begin() + count);
  std::vector<T> best;
  best.reserve(count);
  for (size_t i = 0; i < count; ++i) best.push_back(std::move(entries[order[i].second]));
  entries = std::move(best);
}

}  // namespace kbqa
