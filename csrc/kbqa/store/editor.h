#pragma once

#include <array>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "kbqa/store/graph.h"

namespace kbqa {

using TripleKeys = std::array<std::string, 3>;

// Removals come first, so a triple in both lists stays.
struct Update {
  std::vector<TripleKeys> remove, add;

  std::string encode() const;  // As a frame of the update log.
};

// Makes graphs: from their files, from an earlier graph and updates, and with relations hidden.
class Editor {
 public:
  // A graph whose schema the caller may still fill in. It has no names.
  static Graph draft(const std::string& folder, std::shared_ptr<const Schema> schema);
  static Graph open(const std::string& folder);
  // `must_exist` makes a name that matches no relation an error. The terms of those that match join
  // `relations`, so that they stay hidden if an update renames them.
  static Graph hide(const Graph& graph, std::vector<std::string>& relations, bool must_exist);

  explicit Editor(const Graph& graph);

  // Applies frames of the update log. Every process numbers new nodes and items in the same way.
  void apply(std::string_view frames);
  // Brings the items' words up to date. Returns whether there are new ones to embed.
  bool reword();
  const Schema& schema() const { return *schema_; }
  Graph finish() &&;

  // Triples that the updates so far have really changed.
  size_t added = 0, removed = 0;

 private:
  using Triple = std::array<uint32_t, 3>;

  void apply_one(const char* payload);
  std::vector<Triple> take_triples(const char*& at, bool create);
  void keep_if_present(std::vector<Triple>& triples, bool present) const;
  Nodes change_links(const std::vector<Triple>& fresh, const std::vector<Triple>& stale);
  static void rename(Graph& graph, std::unordered_set<NodeId> nodes);

  Graph graph_;
  std::shared_ptr<Delta> delta_;
  std::shared_ptr<Schema> schema_;
  std::unordered_map<std::string, ItemId> relations_;  // By key.
  size_t items_before_;
  std::unordered_set<NodeId> changed_;
};

}  // namespace kbqa
