#include "kbqa/store/node_names.h"

#include <algorithm>

#include "kbqa/store/iri.h"
#include "kbqa/store/term.h"

namespace kbqa {
namespace {

constexpr size_t kLongestValueName = 80;  // In characters. Nobody types a longer value.
constexpr uint32_t kLargestCvt = 64;      // In triples, unless it is blank or declared.

// A node's edges, in a buffer that is reused: these functions run once a node in a build.
class Edges {
 public:
  Edges(const Graph& graph, NodeId node) : list_(std::move(spare())), items_(graph.schema().items) {
    list_.clear();
    graph.edges(node, list_);
  }
  ~Edges() { spare() = std::move(list_); }

  auto begin() const { return list_.begin(); }
  auto end() const { return list_.end(); }
  Role role(EdgeCount edge) const { return items_[relation_of(edge.edge)].role; }
  bool gives(EdgeCount edge, Role wanted) const {
    return !is_inverse(edge.edge) && role(edge) == wanted;
  }
  bool has(Role wanted) const {
    return std::ranges::any_of(list_, [&](EdgeCount edge) { return gives(edge, wanted); });
  }

 private:
  static std::vector<EdgeCount>& spare() {
    thread_local std::vector<EdgeCount> buffer;
    return buffer;
  }

  std::vector<EdgeCount> list_;
  const std::vector<SchemaItem>& items_;
};

bool is_declared_cvt(const Graph& graph, NodeId node, const Edges& edges) {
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

bool is_connector(const Graph& graph, NodeId node, const Edges& edges) {
  if (graph.kind(node) == NodeKind::kLiteral) return false;
  if (is_declared_cvt(graph, node, edges)) return true;
  if (!graph.schema().detect_cvts || edges.has(Role::kLabel) || edges.has(Role::kAlias))
    return false;
  if (graph.kind(node) == NodeKind::kBlank) return true;
  return edges.has(Role::kFact) && graph.degree(node) >= 2 && graph.degree(node) <= kLargestCvt &&
         looks_generated(graph.key(node));
}

bool is_cvt(const Graph& graph, NodeId node, const Edges& edges) {
  auto reaches_cvts = [&](EdgeCount edge) {
    return graph.schema().summary(reversed(edge.edge)).range == Range::kCvt;
  };
  if (graph.kind(node) == NodeKind::kBlank || std::ranges::any_of(edges, reaches_cvts)) {
    return is_connector(graph, node, edges);
  }
  return graph.kind(node) != NodeKind::kLiteral && is_declared_cvt(graph, node, edges);
}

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

void append_name_nodes(const Graph& graph, NodeId node, const Edges& edges, Role role, Nodes& out) {
  for (EdgeCount edge : edges) {
    if (edges.gives(edge, role)) graph.neighbours(node, edge.edge, out);
  }
}

}  // namespace

Nodes name_nodes(const Graph& graph, NodeId node, Role role) {
  Nodes nodes;
  append_name_nodes(graph, node, Edges(graph, node), role, nodes);
  return nodes;
}

bool has_given_name(const Graph& graph, NodeId node) {
  Edges edges(graph, node);
  return edges.has(Role::kLabel) || edges.has(Role::kAlias);
}

bool is_connector(const Graph& graph, NodeId node) {
  return is_connector(graph, node, Edges(graph, node));
}

bool Graph::is_cvt(NodeId node) const { return kbqa::is_cvt(*this, node, Edges(*this, node)); }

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
  Edges edges(graph, node);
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
