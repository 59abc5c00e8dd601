#pragma once

#include <memory>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "kbqa/store/layout.h"
#include "kbqa/store/shared_map.h"

namespace kbqa {

// An edge and a node, ordered by the edge first.
using Link = uint64_t;
constexpr Link link_of(Edge edge, NodeId node) { return Link{edge} << 32 | node; }
constexpr Edge edge_of(Link link) { return link >> 32; }
constexpr NodeId node_of(Link link) { return static_cast<NodeId>(link); }

// How a set of links differs from the base: `removed` is part of it, and `added` is not.
struct Change {
  std::vector<Link> added, removed;  // Sorted.

  // Both are sorted. `fresh` must be absent now, and `stale` present.
  void apply(const std::vector<Link>& fresh, const std::vector<Link>& stale);

  static std::span<const Link> of_edge(const std::vector<Link>& links, Edge edge);
};

struct NodeChange {
  Change links;
  layout::NodeInfo info;
  Value value;
};

// What updates have done to the base. A new snapshot shares the changes that it leaves alone.
struct Delta {
  NodeId new_nodes = 0;  // They are numbered on from the base's.
  SharedMap<NodeId, std::string> keys;
  SharedMap<std::string, NodeId> ids;
  SharedMap<NodeId, std::shared_ptr<NodeChange>> nodes;
  std::unordered_map<Edge, Change> sources;

  const NodeChange* find(NodeId node) const {
    const auto* found = nodes.find(node);
    return found ? found->get() : nullptr;
  }
};

}  // namespace kbqa
