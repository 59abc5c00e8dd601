#pragma once

// Which nodes only connect others. docs/importing.md gives the rules.

#include "kbqa/store/node_edges.h"

namespace kbqa {

// Whether the node itself looks like a CVT node, whichever edges reach it.
bool is_connector(const Graph& graph, NodeId node);

// Graph::is_cvt(), for a caller that has read the node's edges.
bool is_cvt(const Graph& graph, NodeId node, const NodeEdges& edges);

}  // namespace kbqa
