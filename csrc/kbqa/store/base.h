#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "kbqa/store/layout.h"

namespace kbqa {

// The graph as it was built: a read-only RocksDB. Its files are mapped and uncompressed, so a value
// is fetched and checksummed once, and from then on is a pointer into memory that processes share.
class Base {
 public:
  explicit Base(std::string folder);
  ~Base();

  const std::string& folder() const { return folder_; }
  NodeId node_count() const { return node_count_; }

  layout::NodeInfo info(NodeId node) const {
    return packed::load<layout::NodeInfo>(entry(node) + 4);
  }
  Value value(NodeId node) const;
  void edges(NodeId node, std::vector<EdgeCount>& out) const;
  void edges(NodeId node, std::vector<EdgeGlance>& out) const;
  void neighbours(NodeId node, Edge edge, Nodes& out, size_t limit) const;
  void sources(Edge edge, Nodes& out, size_t limit) const;

  std::string key(NodeId node) const;
  std::optional<NodeId> find(std::string_view key) const;

 private:
  struct Database;
  class Record;

  const char* get(layout::Table table, uint32_t number) const {
    const char* value = __atomic_load_n(&values_[table][number], __ATOMIC_ACQUIRE);
    return value ? value : fetch(table, number);
  }
  const char* fetch(layout::Table table, uint32_t number) const;
  const char* read(layout::Table table, uint32_t number) const;
  const char* entry(NodeId node) const {
    return get(layout::kNodes, node / layout::kPageNodes) + node % layout::kPageNodes * 8;
  }
  layout::StoredTerm term(NodeId node) const;

  std::string folder_;
  std::unique_ptr<Database> database_;
  NodeId node_count_ = 0;
  uint32_t sizes_[layout::kTables] = {};
  const char** values_[layout::kTables] = {};  // Null until fetched.
  std::vector<std::string> prefixes_;
};

}  // namespace kbqa
