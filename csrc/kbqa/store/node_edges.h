#pragma once

#include <algorithm>
#include <vector>

#include "kbqa/store/graph.h"

namespace kbqa {

// A node's edges, in a buffer that is reused: a build reads those of every node.
class NodeEdges {
 public:
  NodeEdges(const Graph& graph, NodeId node)
      : list_(std::move(spare())), items_(graph.schema().items) {
    list_.clear();
    graph.edges(node, list_);
  }
  ~NodeEdges() { spare() = std::move(list_); }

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

}  // namespace kbqa
