#include "kbqa/search/domain.h"

#include <algorithm>

#include "kbqa/error.h"

namespace kbqa {
namespace {

Wording::Phrases extra_phrases(const Schema& schema, const Corrections& corrections) {
  Wording::Phrases phrases;
  for (const auto& [target, phrase] : corrections.relations) {
    const std::vector<ItemId> items = find_items(schema, target);
    if (items.empty()) {
      throw Error("The corrections name the relation \"" + target + "\", which the graph lacks.");
    }
    for (ItemId item : items) phrases[item].push_back(phrase);
  }
  return phrases;
}

ExtraNames extra_names(const Graph& graph, const Corrections& corrections) {
  std::vector<std::pair<std::string, NodeId>> names;
  for (const auto& [target, name] : corrections.entities) {
    const size_t before = names.size();
    if (const auto node = graph.find(target)) {
      names.emplace_back(name, *node);
    } else {
      const Text text = normalize(target);
      for (const Mention& mention : link(graph.names(), text, {.fuzzy = false})) {
        if (mention.span.size() == text.folded.size()) names.emplace_back(name, mention.node);
      }
    }
    if (names.size() == before) {
      throw Error("The corrections name the entity \"" + target + "\", which the graph lacks.");
    }
  }
  return ExtraNames(names);
}

}  // namespace

Domain::Domain(std::shared_ptr<const Graph> graph, std::shared_ptr<const Lexicon> lexicon,
               std::vector<float> item_vectors, const Corrections& corrections)
    : graph_(std::move(graph)),
      lexicon_(std::move(lexicon)),
      wording_(schema(), *lexicon_, std::move(item_vectors), extra_phrases(schema(), corrections)),
      ranges_(*graph_, *lexicon_),
      extra_names_(extra_names(*graph_, corrections)) {}

std::vector<Mention> Domain::link(const Text& text, LinkOptions options) const {
  options.extra = &extra_names_;
  std::vector<Mention> mentions = kbqa::link(graph_->names(), text, options);
  // A value that only hidden relations hold must not be found by its text either.
  std::erase_if(mentions, [&](const Mention& mention) { return !graph_->degree(mention.node); });
  return mentions;
}

std::vector<ItemId> find_items(const Schema& schema, const std::string& id_or_name) {
  std::vector<ItemId> items;
  for (ItemId item = 0; item < schema.items.size(); ++item) {
    if (schema.items[item].id == id_or_name) return {item};
  }
  const std::string wanted = fold(id_or_name);
  for (ItemId item = 0; item < schema.items.size(); ++item) {
    const auto& names = schema.items[item].names;
    if (std::ranges::find(names, wanted, fold) != names.end()) items.push_back(item);
  }
  return items;
}

}  // namespace kbqa
