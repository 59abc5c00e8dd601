#pragma once

#include "kbqa/store/graph.h"

namespace kbqa {

// Counts the members of each of these objects of the type relation, and appends the new classes.
// `schema` is the graph's own.
void count_classes(const Graph& graph, Schema& schema, const Nodes& types);

// What Schema::schema_nodes should be.
Nodes find_schema_nodes(const Graph& graph);

}  // namespace kbqa
