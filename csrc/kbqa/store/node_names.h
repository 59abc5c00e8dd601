#pragma once

// What nodes are called. A build and an update both use these, so an updated index has the names
// of a rebuilt one.

#include "kbqa/store/graph.h"

namespace kbqa {

// The nodes that hold its names, through relations of that role.
Nodes name_nodes(const Graph& graph, NodeId node, Role role);
// Whether it has a label or an alias.
bool has_given_name(const Graph& graph, NodeId node);

// Adds every name by which a question can mention the node.
void add_names(const Graph& graph, NodeId node, NamesBuilder& names);

}  // namespace kbqa
