#include "kbqa/store/node_names.h"

#include <algorithm>

#include "kbqa/store/cvts.h"
#include "kbqa/store/term.h"

namespace kbqa {
namespace {

constexpr size_t kLongestValueName = 80;  // In characters. Nobody types a longer value.

// How well a label suits a reader of the language. Lower is better.
int misfit(std::string_view key, Language language) {
  std::string_view tag = term::language(key);
  bool chinese = tag.empty() ? has_han(term::text(key)) : tag == "zh" || tag.starts_with("zh-");
  bool english = tag.empty() ? !chinese : tag == "en" || tag.starts_with("en-");
  int variety = tag == "zh-hans" || tag == "zh-cn" ? 0 : tag.size() == 2 ? 1 : tag.empty() ? 2 : 3;
  if (language == Language::kChinese ? chinese : english) return variety;
  return chinese || english ? 4 + variety : 8;
}

// What tables put where a name is missing.
bool is_placeholder(std::string_view text) {
  constexpr std::string_view kWords[] = {"None", "none", "null", "NULL", "N/A",  "n/a", "nan",
                                         "NaN",  "-",    "无",   "暂无", "未知", "不详"};
  return std::ranges::find(kWords, text) != std::end(kWords);
}

void append_name_nodes(const Graph& graph, NodeId node, const NodeEdges& edges, Role role,
                       Nodes& out) {
  for (EdgeCount edge : edges) {
    if (edges.gives(edge, role)) graph.neighbours(node, edge.edge, out);
  }
}

}  // namespace

Nodes name_nodes(const Graph& graph, NodeId node, Role role) {
  Nodes nodes;
  append_name_nodes(graph, node, NodeEdges(graph, node), role, nodes);
  return nodes;
}

bool has_given_name(const Graph& graph, NodeId node) {
  NodeEdges edges(graph, node);
  return edges.has(Role::kLabel) || edges.has(Role::kAlias);
}

std::string Graph::label(NodeId node, Language language) const {
  Nodes labels;
  if (kind(node) != NodeKind::kLiteral) labels = name_nodes(*this, node, Role::kLabel);
  if (labels.empty() && kind(node) == NodeKind::kBlank)
    labels = name_nodes(*this, node, Role::kAlias);
  if (labels.size() <= 1) return term::own_name(key(labels.empty() ? node : labels[0]));
  std::pair<int, std::string> best(INT32_MAX, "");
  for (NodeId label : labels) {
    std::string term = key(label);
    int rank = misfit(term, language);
    if (rank <= best.first) best = std::min(best, {rank, term::own_name(term)});
  }
  return best.second;
}

void add_names(const Graph& graph, NodeId node, NamesBuilder& names) {
  NodeEdges edges(graph, node);
  bool is_subject = false, in_fact = false, is_alias = false;
  for (EdgeCount edge : edges) {
    is_subject |= !is_inverse(edge.edge);
    in_fact |= edges.role(edge) == Role::kFact;
    is_alias |= edges.role(edge) == Role::kAlias;
  }
  if (!is_subject && !in_fact) {
    // An alias names its bearer, and is also a value to ask from: "Who is known as Bogie?"
    if (is_alias && graph.kind(node) != NodeKind::kBlank) {
      names.add(node, term::own_name(graph.key(node)), NameKind::kLiteral, graph.degree(node));
    }
    return;
  }
  if (std::ranges::binary_search(graph.schema().schema_nodes, node)) return;
  if (is_cvt(graph, node, edges)) return;

  uint32_t degree = graph.degree(node);
  thread_local Nodes given;
  given.clear();
  append_name_nodes(graph, node, edges, Role::kLabel, given);
  size_t labels = given.size();
  append_name_nodes(graph, node, edges, Role::kAlias, given);
  for (size_t i = 0; i < given.size(); ++i) {
    std::string key = graph.key(given[i]);
    if (term::tag(key) == term::kBlank || (i >= labels && is_placeholder(term::text(key))))
      continue;
    names.add(node, term::own_name(key), i < labels ? NameKind::kLabel : NameKind::kAlias, degree);
  }

  NodeKind kind = graph.kind(node);
  if (kind == NodeKind::kBlank) return;
  if (labels > 0 && !std::ranges::any_of(edges, [&](EdgeCount edge) {
        return edges.gives(edge, Role::kLabel) &&
               term::tag(graph.schema().items[relation_of(edge.edge)].key) == term::kName;
      })) {
    return;
  }
  std::string name = term::own_name(graph.key(node));
  size_t characters = std::ranges::count_if(name, [](char c) { return (c & 0xC0) != 0x80; });
  if (!is_subject && characters > kLongestValueName) return;
  // A table's row keeps its code as a name, even where a column was declared to be its label.
  NameKind own = labels > 0 ? NameKind::kAlias : NameKind::kLabel;
  names.add(node, name, kind == NodeKind::kLiteral ? NameKind::kLiteral : own, degree);
}

}  // namespace kbqa
