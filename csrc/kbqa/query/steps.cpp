#include "kbqa/query/steps.h"

#include <utility>

#include "kbqa/error.h"
#include "kbqa/query/sets.h"

namespace kbqa {

bool is_askable(const Schema& schema, Edge edge) {
  const Role role = schema.items[relation_of(edge)].role;
  return role == Role::kFact || role == Role::kAlias || role == Role::kType;
}

std::vector<Path> possible_steps(const Graph& graph, const Nodes& nodes) {
  const Schema& schema = graph.schema();
  std::vector<EdgeCount> counts;
  for (NodeId node : nodes) graph.edges(node, counts);
  std::vector<Edge> edges;
  edges.reserve(counts.size());
  for (const EdgeCount& entry : counts) edges.push_back(entry.edge);
  make_set(edges);

  std::vector<Path> steps;
  for (Edge edge : edges) {
    if (!is_askable(schema, edge)) continue;
    const EdgeSummary& summary = schema.summary(edge);
    if (summary.range != Range::kCvt) steps.push_back({edge});
    for (Edge onward : summary.onward) steps.push_back({edge, onward});
  }
  return steps;
}

namespace {

// Takes every step from a set at once, so that each node's record is read once and not once a step.
class Expander {
 public:
  Expander(const Graph& graph, size_t work_limit)
      : graph_(graph),
        work_left_(work_limit),
        starts_(forward(graph.schema().items.size()), kNone) {}

  void extend(const Chain& chain, std::vector<Chain>& out) {
    const Schema& schema = graph_.schema();
    for (NodeId node : chain.ends) {
      edges_.clear();
      graph_.edges(node, edges_);
      for (const EdgeGlance& first : edges_) {
        if (!is_askable(schema, first.edge)) continue;
        if (first.count > work_left_) throw Error("The entity has too many neighbours to list.");
        work_left_ -= first.count;
        const EdgeSummary& summary = schema.summary(first.edge);
        Nodes* ends = ends_of(first.edge, summary);
        if (summary.range != Range::kCvt) append(node, first, ends[0]);
        if (!summary.onward.empty()) pass(node, first, summary.onward, ends + 1);
      }
    }
    std::ranges::sort(taken_);
    for (Edge edge : taken_) {
      const std::vector<Edge>& onward = schema.summary(edge).onward;
      Nodes* ends = &ends_[std::exchange(starts_[edge], kNone)];
      for (size_t i = 0; i <= onward.size(); ++i) {
        if (ends[i].empty()) continue;
        make_set(ends[i]);
        out.push_back({chain.steps, ends[i]});
        out.back().steps.push_back({edge, i ? onward[i - 1] : kNone});
        ends[i].clear();
      }
    }
    taken_.clear();
    used_ = 0;
  }

 private:
  // The edge's direct ends, then those of each way onward.
  Nodes* ends_of(Edge edge, const EdgeSummary& summary) {
    if (starts_[edge] == kNone) {
      taken_.push_back(edge);
      starts_[edge] = std::exchange(used_, used_ + 1 + summary.onward.size());
      if (ends_.size() < used_) ends_.resize(used_);
    }
    return &ends_[starts_[edge]];
  }

  void append(NodeId node, const EdgeGlance& edge, Nodes& out) const {
    edge.only == kNone ? graph_.neighbours(node, edge.edge, out) : out.push_back(edge.only);
  }

  void pass(NodeId node, const EdgeGlance& first, const std::vector<Edge>& onward, Nodes* ends) {
    cvts_.clear();
    append(node, first, cvts_);
    for (NodeId cvt : cvts_) {
      cvt_edges_.clear();
      graph_.edges(cvt, cvt_edges_);
      for (const EdgeGlance& second : cvt_edges_) {
        if (second.only == node) continue;
        const auto found = std::ranges::find(onward, second.edge);
        if (found == onward.end()) continue;
        Nodes& out = ends[found - onward.begin()];
        const size_t before = out.size();
        append(cvt, second, out);
        out.erase(std::remove(out.begin() + before, out.end(), node), out.end());
      }
    }
  }

  const Graph& graph_;
  size_t work_left_;
  std::vector<uint32_t> starts_;  // For each edge in `taken_`, its place in `ends_`.
  std::vector<Edge> taken_;
  std::vector<Nodes> ends_;  // Kept from one set to the next, for their memory.
  size_t used_ = 0;
  std::vector<EdgeGlance> edges_, cvt_edges_;
  Nodes cvts_;
};

}  // namespace

std::vector<Chain> expand(const Graph& graph, NodeId node, int depth, size_t work_limit) {
  Expander expander(graph, work_limit);
  std::vector<Chain> chains{{{}, {node}}}, longer;
  for (size_t i = 0; i < chains.size() && std::ssize(chains[i].steps) < depth; ++i) {
    expander.extend(chains[i], longer);
    std::ranges::move(longer, std::back_inserter(chains));
    longer.clear();
  }
  chains.erase(chains.begin());
  return chains;
}

}  // namespace kbqa
