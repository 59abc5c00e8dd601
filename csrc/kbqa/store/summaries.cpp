#include "kbqa/store/summaries.h"

#include <algorithm>
#include <map>

#include "kbqa/store/cvts.h"
#include "kbqa/store/node_names.h"
#include "kbqa/store/roles.h"

namespace kbqa {
namespace {

constexpr size_t kSample = 2048;
constexpr size_t kMostClasses = 8;

std::vector<uint32_t> commonest_first(const std::map<uint32_t, size_t>& counts) {
  std::vector<uint32_t> keys;
  for (auto [key, count] : counts) keys.push_back(key);
  std::ranges::stable_sort(keys, std::greater(), [&](uint32_t key) { return counts.at(key); });
  return keys;
}

void for_each_class(const Graph& graph, NodeId node, auto visit) {
  const Schema& schema = graph.schema();
  if (schema.type_relation == kNone) return;
  Nodes types;
  graph.neighbours(node, forward(schema.type_relation), types);
  for (NodeId type : types) {
    if (auto found = schema.class_of_node.find(type); found != schema.class_of_node.end()) {
      visit(found->second);
    }
  }
}

// Nameless nodes are CVTs only where they join named ones: otherwise the graph just has no labels.
bool joins_named_nodes(const Graph& graph, Edge edge, const Nodes& reached) {
  auto is_sure = [&](NodeId node) {
    return graph.is_cvt(node) || graph.id(node).starts_with("_:");
  };
  if (std::ranges::count_if(reached, is_sure) * 2 > std::ssize(reached)) return true;
  Nodes sources = sample_sources(graph, edge, kSample);
  auto is_named = [&](NodeId node) {
    return graph.kind(node) != NodeKind::kLiteral && has_given_name(graph, node);
  };
  return std::ranges::count_if(sources, is_named) * 2 > std::ssize(sources);
}

Range range_of(const Graph& graph, Edge edge, const Nodes& reached) {
  size_t literals = 0, numbers = 0, dates = 0, years = 0, connectors = 0;
  for (NodeId node : reached) {
    Value value = graph.value(node);
    bool is_year = value.number >= 1000 && value.number <= 2100 && !std::isnan(value.day);
    literals += graph.kind(node) == NodeKind::kLiteral;
    numbers += !std::isnan(value.number);
    years += is_year;
    dates += is_year || (std::isnan(value.number) && !std::isnan(value.day));
    connectors += is_connector(graph, node);
  }
  auto most = [&](size_t count) { return count * 2 > reached.size(); };
  if (most(connectors) && graph.schema().items[relation_of(edge)].role == Role::kFact &&
      joins_named_nodes(graph, edge, reached)) {
    return Range::kCvt;
  }
  // Four digits are years only if nearly all the numbers are: heights in metres have four too.
  if (most(dates) && (numbers - years) * 10 <= dates) return Range::kDate;
  return most(numbers) ? Range::kNumber : most(literals) ? Range::kText : Range::kEntity;
}

// Every edge counts, however rare, since the search follows no other out of a CVT node.
std::vector<Edge> onward_of(const Graph& graph, Edge edge) {
  Nodes reached;
  graph.sources(reversed(edge), reached);
  std::map<Edge, size_t> counts;
  std::vector<EdgeCount> edges;
  for (NodeId node : reached) {
    edges.clear();
    graph.edges(node, edges);
    for (auto [next, count] : edges) {
      bool is_fact = graph.schema().items[relation_of(next)].role == Role::kFact;
      if (is_fact && (next != reversed(edge) || count > 1)) ++counts[next];
    }
  }
  if (auto back = counts.find(reversed(edge));
      back != counts.end() && back->second * 10 < reached.size()) {
    counts.erase(back);
  }
  return commonest_first(counts);
}

void add_once(std::vector<uint32_t>& list, uint32_t value) {
  if (std::ranges::find(list, value) == list.end()) list.push_back(value);
}

}  // namespace

void summarise(const Graph& graph, Schema& schema, ItemId first) {
  for (Edge edge = forward(first); edge < forward(schema.items.size()); ++edge) {
    if (schema.items[relation_of(edge)].role == Role::kClass) continue;
    EdgeSummary& summary = schema.items[relation_of(edge)].edges[is_inverse(edge)];
    Nodes reached = sample_sources(graph, reversed(edge), kSample);
    summary.range = range_of(graph, edge, reached);
    std::map<ItemId, size_t> classes;
    for (NodeId node : reached) for_each_class(graph, node, [&](ItemId type) { ++classes[type]; });
    summary.classes = commonest_first(classes);
    summary.classes.resize(std::min(summary.classes.size(), kMostClasses));
  }
  // A CVT node is one from every side: from a year, or from an entity that has no label.
  for (Edge edge = forward(first); edge < forward(schema.items.size()); ++edge) {
    if (schema.items[relation_of(edge)].role != Role::kFact) continue;
    EdgeSummary& summary = schema.items[relation_of(edge)].edges[is_inverse(edge)];
    if (summary.range == Range::kEntity) {
      Nodes reached = sample_sources(graph, reversed(edge), kSample);
      auto cvts = std::ranges::count_if(reached, [&](NodeId node) { return graph.is_cvt(node); });
      if (cvts * 2 > std::ssize(reached)) summary.range = Range::kCvt;
    }
    if (summary.range == Range::kCvt) summary.onward = onward_of(graph, edge);
  }
}

void extend_summaries(const Graph& graph, Schema& schema, const Nodes& changed) {
  std::vector<EdgeCount> edges;
  for (NodeId node : changed) {
    edges.clear();
    graph.edges(node, edges);
    for (auto [back, count] : edges) {
      EdgeSummary& summary = schema.items[relation_of(back)].edges[!is_inverse(back)];
      for_each_class(graph, node, [&](ItemId type) {
        if (summary.classes.size() < kMostClasses) add_once(summary.classes, type);
      });
      if (summary.range != Range::kCvt) continue;
      for (auto [next, ways] : edges) {
        if (next != back && schema.items[relation_of(next)].role == Role::kFact) {
          add_once(summary.onward, next);
        }
      }
    }
  }
}

}  // namespace kbqa
