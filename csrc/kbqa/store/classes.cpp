#include "kbqa/store/classes.h"

#include "kbqa/store/item_words.h"
#include "kbqa/store/roles.h"
#include "kbqa/store/vocabulary.h"

namespace kbqa {
namespace {

using namespace vocabulary;

constexpr uint64_t kLargestSchema = 50;  // In classes, unless they have more members than that.

void sort_distinct(Nodes& nodes) {
  std::ranges::sort(nodes);
  nodes.erase(std::unique(nodes.begin(), nodes.end()), nodes.end());
}

}  // namespace

void count_classes(const Graph& graph, Schema& schema, const Nodes& types) {
  std::vector<EdgeCount> edges;
  for (NodeId node : types) {
    if (!schema.class_of_node.contains(node)) {
      std::string key = graph.key(node);
      if (is_built_in(key) || graph.kind(node) == NodeKind::kBlank) continue;
      schema.class_of_node[node] = schema.items.size();
      schema.items.push_back(make_item(key, Role::kClass));
      schema.items.back().node = node;
    }
    SchemaItem& item = schema.items[schema.class_of_node[node]];
    item.sparql = graph.sparql(node);
    edges.clear();
    graph.edges(node, edges);
    auto members =
        std::ranges::find(edges, reversed(forward(schema.type_relation)), &EdgeCount::edge);
    item.count = members == edges.end() ? 0 : members->count;
  }
}

Nodes find_schema_nodes(const Graph& graph) {
  Nodes nodes, classes;
  uint64_t members = 0;
  const auto& items = graph.schema().items;
  for (ItemId id = 0; id < items.size(); ++id) {
    const SchemaItem& item = items[id];
    if (item.count == 0) continue;
    if (auto node = describing_node(graph, item)) nodes.push_back(*node);
    if (item.role == Role::kClass) {
      members += item.count;
    } else if (is(item.key, kRdfs, {"subClassOf", "subPropertyOf", "domain", "range"})) {
      Nodes& list = is(item.key, kRdfs, {"subClassOf"}) ? classes : nodes;
      graph.sources(forward(id), list);
      graph.sources(reversed(forward(id)), list);
    } else if (is(item.key, kRdf, {"type"})) {
      Nodes types;
      graph.sources(reversed(forward(id)), types);
      for (NodeId type : types) {
        std::string key = graph.key(type);
        if (!is_built_in(key)) continue;
        if (key.ends_with("Class")) graph.neighbours(type, reversed(forward(id)), classes);
        if (key.ends_with("Property") || key.ends_with("Ontology") ||
            key.ends_with("Restriction")) {
          graph.neighbours(type, reversed(forward(id)), nodes);
        }
      }
    }
  }
  // In a taxonomy, such as one of diseases, the classes are what the questions are about.
  sort_distinct(classes);
  if (classes.size() <= std::max(members, kLargestSchema)) {
    nodes.insert(nodes.end(), classes.begin(), classes.end());
  }
  sort_distinct(nodes);
  return nodes;
}

}  // namespace kbqa
