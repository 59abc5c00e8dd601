#pragma once

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "kbqa/link/linker.h"
#include "kbqa/search/ranges.h"
#include "kbqa/search/wording.h"
#include "kbqa/store/graph.h"

namespace kbqa {

// A user's extra words: pairs of an id or a name that the graph has, and another way to say it.
struct Corrections {
  std::vector<std::pair<std::string, std::string>> entities, relations;
};

// Everything that questions about one snapshot of a graph are read against. It never changes.
class Domain {
 public:
  // Throws Error if a correction is about something that the graph lacks.
  Domain(std::shared_ptr<const Graph> graph, std::shared_ptr<const Lexicon> lexicon,
         std::vector<float> item_vectors = {}, const Corrections& corrections = {});

  const Graph& graph() const { return *graph_; }
  const Schema& schema() const { return graph_->schema(); }
  const Lexicon& lexicon() const { return *lexicon_; }
  const Wording& wording() const { return wording_; }
  const Ranges& ranges() const { return ranges_; }
  std::vector<Mention> link(const Text& text, LinkOptions options = {}) const;

 private:
  std::shared_ptr<const Graph> graph_;
  std::shared_ptr<const Lexicon> lexicon_;
  Wording wording_;
  Ranges ranges_;
  ExtraNames extra_names_;
};

// The relations and classes with this id, or else with this name.
std::vector<ItemId> find_items(const Schema& schema, const std::string& id_or_name);

}  // namespace kbqa
