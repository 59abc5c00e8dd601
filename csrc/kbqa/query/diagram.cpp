#include "kbqa/query/diagram.h"

#include <algorithm>

#include "kbqa/query/sparql.h"

namespace kbqa {
namespace {

using std::string;

class Painter {
 public:
  Painter(const Graph& graph, Language language, v1::Diagram& out)
      : graph_(graph), language_(language), out_(out), line_(*out.mutable_text()) {}

  void paint(const Query& query) {
    int at = start(query.ops[0]);
    for (size_t i = 1; i < query.ops.size(); ++i) {
      const Op& op = query.ops[i];
      if (op.kind == Op::kStep) {
        at = step(op, at);
      } else {
        filter(op, at);
      }
    }
    if (query.avoid_topic) line_ += " (other than " + labels(query.ops[0].nodes) + ")";
    if (query.finish == Finish::kList) return out_.mutable_nodes(at)->set_kind("answer");
    const string summary = finish(query);
    line_ += " => " + summary;
    add_edge(out_, at, add_node(out_, "answer", "?"), summary);
  }

 private:
  string name(ItemId item) const { return item_name(graph_, item, language_); }

  string name(Path path) const {
    string text;
    for (Edge edge : {path.first, path.second}) {
      if (edge == kNone) continue;
      text += string(text.empty() ? "" : " / ") + (is_inverse(edge) ? "^" : "");
      text += name(relation_of(edge));
    }
    return path.empty() ? "is" : text;
  }

  string labels(const Nodes& nodes) const {
    std::vector<string> seen;
    string text;
    for (NodeId node : nodes) {
      string label = graph_.label(node, language_);
      if (std::ranges::find(seen, label) != seen.end()) continue;
      text += (seen.empty() ? "" : " or ") + label;
      seen.push_back(std::move(label));
    }
    return text;
  }

  int start(const Op& op) {
    line_ = op.kind == Op::kEntities  ? labels(op.nodes)
            : op.kind == Op::kMembers ? "every " + name(op.of_class)
                                      : "everything with " + name(op.path);
    return add_node(out_, op.kind == Op::kEntities ? "entity" : "class", line_);
  }

  int cross(int from, Edge edge, bool to_cvt) {
    const int to = add_node(out_, to_cvt ? "cvt" : "variable", to_cvt ? "" : "?");
    const string relation = name(relation_of(edge));
    line_ += is_inverse(edge) ? " <-[" + relation + "]- " : " -[" + relation + "]-> ";
    line_ += to_cvt ? "*" : "?";
    add_edge(out_, is_inverse(edge) ? to : from, is_inverse(edge) ? from : to, relation);
    return to;
  }

  int step(const Op& op, int from) {
    const int at = cross(from, op.path.first, op.path.through_cvt());
    for (const Op& inner : op.inner) filter(inner, at);
    return op.path.through_cvt() ? cross(at, op.path.second, false) : at;
  }

  string bounds(const Op& op) const {
    string text;
    for (const Bound& bound : op.bounds) {
      text += string(text.empty() ? "" : " and ") + comparison_text(bound.comparison) + " ";
      text += !bound.other.empty()      ? "that of " + labels(bound.other)
              : op.scale == Scale::kDay ? day_text(bound.value)
                                        : number_text(bound.value);
    }
    return text;
  }

  void filter(const Op& op, int at) {
    string relation = op.kind == Op::kClass ? "a" : name(op.path), value;
    const string of_class = op.of_class == kNone ? "" : name(op.of_class);
    if (op.scale == Scale::kCount) {
      relation = "number of " + relation + (of_class.empty() ? "" : " " + of_class);
    }
    if (op.negated) relation = "not " + relation;
    if (op.kind == Op::kClass) value = of_class;
    if (op.kind == Op::kHas) value = op.nodes.empty() ? "any " + of_class : labels(op.nodes);
    if (op.kind == Op::kCompare) value = bounds(op);
    if (op.kind == Op::kRank) {
      value = op.scale == Scale::kDay ? (op.descending ? "latest" : "earliest")
                                      : (op.descending ? "highest" : "lowest");
      if (op.top > 1) value += " " + std::to_string(op.top);
    }
    if (value.ends_with(' ')) value.pop_back();
    line_ += " {" + relation + (op.kind == Op::kClass ? " " : ": ") + value + "}";
    const char* kind = op.kind == Op::kClass ? "class" : op.nodes.empty() ? "value" : "entity";
    add_edge(out_, at, add_node(out_, kind, value), relation);
  }

  string finish(const Query& query) const {
    switch (query.finish) {
      case Finish::kCount:
        return "count";
      case Finish::kSum:
        return "sum of " + name(query.summed);
      case Finish::kAverage:
        return "average of " + name(query.summed);
      case Finish::kExists:
        return "yes or no";
      default:
        return "relation to " + labels(query.other);
    }
  }

  const Graph& graph_;
  Language language_;
  v1::Diagram& out_;
  string& line_;
};

}  // namespace

const string& item_name(const Graph& graph, ItemId item, Language language) {
  const std::vector<string>& names = graph.schema().items[item].names;
  if (names.size() == 1) return names[0];
  const auto found = std::ranges::find(names, language == Language::kChinese, has_han);
  return found == names.end() ? names[0] : *found;
}

void draw_query(const Graph& graph, const Query& query, Language language, v1::Diagram& out) {
  Painter(graph, language, out).paint(query);
}

int add_node(v1::Diagram& diagram, const char* kind, string label) {
  v1::Diagram::Node& node = *diagram.add_nodes();
  node.set_kind(kind);
  node.set_label(std::move(label));
  return diagram.nodes_size() - 1;
}

void add_edge(v1::Diagram& diagram, int source, int target, string label) {
  v1::Diagram::Edge& edge = *diagram.add_edges();
  edge.set_source(source);
  edge.set_target(target);
  edge.set_label(std::move(label));
}

}  // namespace kbqa
