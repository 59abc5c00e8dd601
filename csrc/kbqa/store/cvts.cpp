#include "kbqa/store/cvts.h"

#include "kbqa/store/iri.h"
#include "kbqa/store/term.h"

namespace kbqa {
namespace {

constexpr uint32_t kLargestCvt = 64;  // In triples, unless it is blank or declared.

bool is_declared_cvt(const Graph& graph, NodeId node, const NodeEdges& edges) {
  const Schema& schema = graph.schema();
  for (EdgeCount edge : edges) {
    if (is_inverse(edge.edge) && schema.items[relation_of(edge.edge)].declares_cvts) return true;
    if (!edges.gives(edge, Role::kType)) continue;
    thread_local Nodes classes;
    classes.clear();
    graph.neighbours(node, edge.edge, classes);
    for (NodeId type : classes) {
      auto found = schema.class_of_node.find(type);
      if (found != schema.class_of_node.end() && schema.items[found->second].declares_cvts)
        return true;
    }
  }
  return false;
}

// `m.0j2qx`, `marriage_12` and a table's `_:7` or `cvt12`, but not `Michael_Curtiz`.
bool looks_generated(std::string_view key) {
  std::string_view text = term::text(key);
  if (term::tag(key) != term::kIri || !is_path(text)) {
    return text.starts_with("_:") || ((text.starts_with("cvt") || text.starts_with("CVT")) &&
                                      text.find_first_of("0123456789") <= 4);
  }
  text = last_part(text);
  return text.find_first_of("0123456789") != text.npos &&
         std::ranges::none_of(text, [](char c) { return c & 0x80 || c == '%'; });
}

bool is_connector(const Graph& graph, NodeId node, const NodeEdges& edges) {
  if (graph.kind(node) == NodeKind::kLiteral) return false;
  if (is_declared_cvt(graph, node, edges)) return true;
  if (!graph.schema().detect_cvts || edges.has(Role::kLabel) || edges.has(Role::kAlias))
    return false;
  if (graph.kind(node) == NodeKind::kBlank) return true;
  return edges.has(Role::kFact) && graph.degree(node) >= 2 && graph.degree(node) <= kLargestCvt &&
         looks_generated(graph.key(node));
}

}  // namespace

bool is_cvt(const Graph& graph, NodeId node, const NodeEdges& edges) {
  auto reaches_cvts = [&](EdgeCount edge) {
    return graph.schema().summary(reversed(edge.edge)).range == Range::kCvt;
  };
  if (graph.kind(node) == NodeKind::kBlank || std::ranges::any_of(edges, reaches_cvts)) {
    return is_connector(graph, node, edges);
  }
  return graph.kind(node) != NodeKind::kLiteral && is_declared_cvt(graph, node, edges);
}

bool is_connector(const Graph& graph, NodeId node) {
  return is_connector(graph, node, NodeEdges(graph, node));
}

bool Graph::is_cvt(NodeId node) const { return kbqa::is_cvt(*this, node, NodeEdges(*this, node)); }

}  // namespace kbqa
