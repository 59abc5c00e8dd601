#include "kbqa/build/describe.h"

#include <algorithm>

#include "kbqa/store/classes.h"
#include "kbqa/store/editor.h"
#include "kbqa/store/files.h"
#include "kbqa/store/iri.h"
#include "kbqa/store/node_names.h"
#include "kbqa/store/summaries.h"
#include "kbqa/store/term.h"

namespace kbqa {
namespace {

bool is_invalid_iri(std::string_view key) {
  return term::tag(key) == term::kIri && !is_valid_iri(term::text(key));
}

}  // namespace

std::string describe_schema(const std::string& folder, Schema counted,
                            const Declarations& declared) {
  auto schema = std::make_shared<Schema>(std::move(counted));
  Graph graph = Editor::draft(folder, schema);
  schema->detect_cvts = declared.detect_cvts;
  choose_roles(graph, *schema, 0, declared);
  schema->schema_nodes = find_schema_nodes(graph);
  summarise(graph, *schema, 0);
  return encode_schema(*schema);
}

NodeCounts write_names(const std::string& folder, const std::function<void(double)>& progress) {
  NodeCounts counts;
  NamesBuilder names;
  {
    // The tables are unmapped before the names are sorted, which takes the most memory.
    auto schema = std::make_shared<Schema>(read_schema(folder));
    Graph graph = Editor::draft(folder, schema);
    for (const SchemaItem& item : schema->items) {
      counts.invalid_iris += item.role != Role::kClass && is_invalid_iri(item.key);
    }
    for (NodeId node = 0; node < graph.node_count(); ++node) {
      if (node % 65536 == 0) progress(1.0 * node / graph.node_count());
      add_names(graph, node, names);
      NodeKind kind = graph.kind(node);
      if (kind == NodeKind::kNamed) counts.invalid_iris += is_invalid_iri(graph.key(node));
      if (kind == NodeKind::kLiteral) {
        ++counts.literals;
      } else if (graph.is_cvt(node)) {
        ++counts.cvts;
      } else if (!std::ranges::binary_search(schema->schema_nodes, node)) {
        ++counts.entities;
      }
    }
  }
  names.write(folder);
  return counts;
}

}  // namespace kbqa
