#pragma once

#include <cmath>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kbqa/ids.h"
#include "kbqa/link/names.h"
#include "kbqa/store/schema.h"
#include "kbqa/text/normalize.h"

namespace kbqa {

struct EdgeCount {
  Edge edge;
  uint32_t count;
};

struct EdgeGlance {
  Edge edge;
  uint32_t count;
  NodeId only;  // Its one neighbour, if that came at no cost. Else kNone.
};

enum class NodeKind : uint8_t { kNamed, kBlank, kLiteral };

// What a literal's or a table cell's text means, whatever its datatype. NaN where it is no such
// thing.
struct Value {
  double number = NAN;  // The text matches [+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)? and is finite.
  double day = NAN;     // It matches ^\d{4}(-\d\d-\d\d|$): yyyymmdd, or yyyy0000.
};

class Base;
struct Delta;

// The graph at one moment: it never changes, and any number of threads may read it. Hidden
// relations show in none of its methods.
class Graph {
 public:
  const Schema& schema() const { return *schema_; }
  const Names& names() const { return *names_; }

  // These append to `out`, in ascending order, at most `limit` entries.
  // A node's edges in both directions. It does not read a hub's neighbours.
  void edges(NodeId node, std::vector<EdgeCount>& out) const;
  void edges(NodeId node, std::vector<EdgeGlance>& out) const;
  void neighbours(NodeId node, Edge edge, Nodes& out, size_t limit = SIZE_MAX) const;
  // Every node that has the edge.
  void sources(Edge edge, Nodes& out, size_t limit = SIZE_MAX) const;

  // These three are array look-ups.
  NodeKind kind(NodeId node) const;
  uint32_t degree(NodeId node) const;  // Triples that the node is in: how well known it is.
  Value value(NodeId node) const;

  std::string id(NodeId node) const;      // The bare IRI, a literal's text, or a table's name.
  std::string sparql(NodeId node) const;  // The term as the export writes it.
  // In that language if the graph has one; else any label; else a table's whole name, a literal's
  // text or the words of the IRI's last part.
  std::string label(NodeId node, Language language) const;
  std::optional<NodeId> find(std::string_view id) const;  // The inverse of id(), for entities.

  // Whether the node only connects others, and has no name of its own.
  bool is_cvt(NodeId node) const;
  // Every NodeId is below this. A node of degree 0 is hidden or removed: treat it as absent.
  NodeId node_count() const;
  // Changes when the index is rebuilt, and when an update adds an item or changes an item's words.
  // NodeIds and ItemIds of two graphs agree only if their folder() does.
  uint64_t generation() const { return generation_; }
  const std::string& folder() const;  // Where this graph's files are, inside the index.

  // A node's term in the form of store/term.h, and the inverse.
  std::string key(NodeId node) const;
  std::optional<NodeId> find_key(std::string_view key) const;

 private:
  friend class Editor;

  bool is_hidden(Edge edge) const {
    return relation_of(edge) < hidden_.size() && hidden_[relation_of(edge)];
  }

  std::shared_ptr<const Base> base_;
  std::shared_ptr<const Delta> delta_;  // Null until the first update.
  std::shared_ptr<const Schema> schema_;
  std::shared_ptr<const Names> names_;
  std::vector<bool> hidden_;  // By ItemId. Empty if nothing is hidden.
  uint64_t generation_ = 0;
};

}  // namespace kbqa
