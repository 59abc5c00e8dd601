#include "kbqa/store/editor.h"

#include <atomic>
#include <map>

#include "kbqa/error.h"
#include "kbqa/store/base.h"
#include "kbqa/store/classes.h"
#include "kbqa/store/delta.h"
#include "kbqa/store/files.h"
#include "kbqa/store/item_words.h"
#include "kbqa/store/node_names.h"
#include "kbqa/store/roles.h"
#include "kbqa/store/summaries.h"
#include "kbqa/store/term.h"

namespace kbqa {
namespace {

uint64_t next_generation() {
  static std::atomic<uint64_t> last = 0;
  return ++last;
}

struct Edit {
  std::vector<Link> fresh, stale;
};

bool has_edge(const std::vector<EdgeCount>& edges, Edge edge) {
  return std::ranges::binary_search(edges, edge, {}, &EdgeCount::edge);
}

}  // namespace

std::string Update::encode() const {
  std::string payload;
  for (const auto* triples : {&remove, &add}) {
    packed::put_varint(payload, triples->size());
    for (const TripleKeys& triple : *triples) {
      for (const std::string& key : triple) packed::put_text(payload, key);
    }
  }
  return packed::frame(payload);
}

Graph Editor::draft(const std::string& folder, std::shared_ptr<const Schema> schema) {
  Graph graph;
  graph.base_ = std::make_shared<Base>(folder);
  graph.schema_ = std::move(schema);
  graph.names_ = std::make_shared<Names>();
  graph.generation_ = next_generation();
  return graph;
}

Graph Editor::open(const std::string& folder) {
  Graph graph = draft(folder, std::make_shared<Schema>(read_schema(folder)));
  graph.names_ = std::make_shared<Names>(folder);
  return graph;
}

Graph Editor::hide(const Graph& whole, std::vector<std::string>& relations, bool must_exist) {
  Graph graph = whole;
  auto schema = std::make_shared<Schema>(whole.schema());
  auto& items = schema->items;
  graph.schema_ = schema;
  graph.hidden_.resize(items.size());
  Nodes renamed;
  for (const std::string& name : relations) {
    bool exists = false;
    for (ItemId id = 0; id < items.size(); ++id) {
      if (items[id].role == Role::kClass || !is_called(items[id], name)) continue;
      exists = graph.hidden_[id] = true;
      if (items[id].role == Role::kLabel || items[id].role == Role::kAlias) {
        whole.sources(forward(id), renamed);
      }
    }
    if (must_exist && !exists)
      throw Error("The graph has no relation called \"" + name + "\" to hide.");
  }
  bool hides_types = schema->type_relation != kNone && graph.hidden_[schema->type_relation];
  if (hides_types) {
    schema->type_relation = kNone;
    schema->class_of_node.clear();
  }
  for (ItemId id = 0; id < items.size(); ++id) {
    if (graph.hidden_[id] && std::ranges::count(relations, items[id].sparql) == 0) {
      relations.push_back(items[id].sparql);
    }
    if (graph.hidden_[id] || (hides_types && items[id].role == Role::kClass)) {
      items[id] = make_item({term::kName}, Role::kMeta);
      items[id].names = {"hidden"};
    }
    for (EdgeSummary& summary : items[id].edges) {
      std::erase_if(summary.onward, [&](Edge edge) { return graph.is_hidden(edge); });
      if (hides_types) summary.classes.clear();
    }
  }
  if (!renamed.empty()) rename(graph, {renamed.begin(), renamed.end()});
  return graph;
}

Editor::Editor(const Graph& graph)
    : graph_(graph),
      delta_(graph.delta_ ? std::make_shared<Delta>(*graph.delta_) : std::make_shared<Delta>()),
      schema_(std::make_shared<Schema>(graph.schema())),
      items_before_(schema_->items.size()) {
  graph_.delta_ = delta_;
  graph_.schema_ = schema_;
  for (ItemId id = 0; id < items_before_; ++id) {
    if (schema_->items[id].role != Role::kClass) relations_[schema_->items[id].key] = id;
  }
}

void Editor::apply(std::string_view frames) {
  for (std::string_view payload; !frames.empty(); apply_one(payload.data())) {
    if (!packed::take_frame(frames, payload)) {
      throw_damaged(graph_.folder(), "updates.log fails its checksum");
    }
  }
}

void Editor::apply_one(const char* at) {
  ItemId first = schema_->items.size();
  std::vector<Triple> stale = take_triples(at, false), fresh = take_triples(at, true);
  std::erase_if(stale,
                [&](const Triple& triple) { return std::ranges::binary_search(fresh, triple); });
  keep_if_present(stale, true);
  keep_if_present(fresh, false);
  added += fresh.size();
  removed += stale.size();
  Nodes changed = change_links(fresh, stale), types;
  for (const auto* triples : {&fresh, &stale}) {
    for (auto [subject, relation, object] : *triples) {
      schema_->items[relation].count += triples == &fresh ? 1 : -1;
      if (relation == schema_->type_relation) types.push_back(object);
    }
  }
  if (first < schema_->items.size()) choose_roles(graph_, *schema_, first, {});
  count_classes(graph_, *schema_, types);
  summarise(graph_, *schema_, first);
  extend_summaries(graph_, *schema_, changed);
  changed_.insert(changed.begin(), changed.end());
}

// Sorted and distinct. Without `create`, it leaves out triples with a term that the graph lacks.
std::vector<Editor::Triple> Editor::take_triples(const char*& at, bool create) {
  auto take_node = [&] {
    std::string_view key = packed::take_text(at);
    if (auto node = graph_.find_key(key); node || !create) return node.value_or(kNone);
    NodeId node = graph_.node_count();
    delta_->ids[delta_->keys[node] = key] = node;
    ++delta_->new_nodes;
    return node;
  };
  auto take_relation = [&] {
    std::string key(packed::take_text(at));
    if (auto found = relations_.find(key); found != relations_.end()) return found->second;
    if (!create) return kNone;
    schema_->items.push_back(make_item(key, Role::kFact));
    return relations_[key] = schema_->items.size() - 1;
  };
  std::vector<Triple> triples;
  for (size_t count = packed::take_varint(at); count > 0; --count) {
    Triple triple{take_node(), take_relation(), take_node()};
    if (std::ranges::count(triple, kNone) == 0) triples.push_back(triple);
  }
  std::ranges::sort(triples);
  triples.erase(std::unique(triples.begin(), triples.end()), triples.end());
  return triples;
}

void Editor::keep_if_present(std::vector<Triple>& triples, bool present) const {
  Nodes objects;
  Link loaded = link_of(kNone, kNone);
  std::erase_if(triples, [&](const Triple& triple) {
    if (Link wanted = link_of(triple[1], triple[0]); std::exchange(loaded, wanted) != wanted) {
      objects.clear();
      graph_.neighbours(triple[0], forward(triple[1]), objects);
    }
    return std::ranges::binary_search(objects, triple[2]) != present;
  });
}

// Returns the nodes that changed.
Nodes Editor::change_links(const std::vector<Triple>& fresh, const std::vector<Triple>& stale) {
  std::map<NodeId, Edit> edits;
  for (auto [triples, list] : {std::pair(&fresh, &Edit::fresh), std::pair(&stale, &Edit::stale)}) {
    for (auto [subject, relation, object] : *triples) {
      (edits[subject].*list).push_back(link_of(forward(relation), object));
      (edits[object].*list).push_back(link_of(reversed(forward(relation)), subject));
    }
  }
  Nodes changed;
  std::map<Edge, Edit> sources;
  std::vector<EdgeCount> before, after;
  for (auto& [node, edit] : edits) {
    changed.push_back(node);
    before.clear();
    graph_.edges(node, before);
    NodeChange& change = own(delta_->nodes[node]);
    std::ranges::sort(edit.fresh);
    std::ranges::sort(edit.stale);
    change.links.apply(edit.fresh, edit.stale);

    after.clear();
    graph_.edges(node, after);
    uint64_t degree = 0;
    bool is_subject = false;
    for (auto [edge, count] : after) {
      degree += count;
      is_subject |= !is_inverse(edge);
      if (!has_edge(before, edge)) sources[edge].fresh.push_back(link_of(edge, node));
    }
    for (auto [edge, count] : before) {
      if (!has_edge(after, edge)) sources[edge].stale.push_back(link_of(edge, node));
    }
    std::string key = graph_.key(node);
    NodeKind kind = term::kind(key, is_subject);
    change.value = term::value(key);
    change.info = {kind, change.value, degree};
  }
  for (const auto& [edge, edit] : sources) {
    delta_->sources[edge].apply(edit.fresh, edit.stale);
    schema_->items[relation_of(edge)].edges[is_inverse(edge)].sources +=
        edit.fresh.size() - edit.stale.size();
  }
  return changed;
}

bool Editor::reword() {
  bool reworded = schema_->items.size() > items_before_;
  for (SchemaItem& item : schema_->items) {
    auto node = describing_node(graph_, item);
    if (item.names.empty() || (node && delta_->find(*node))) reworded |= find_words(graph_, item);
    if (item.role == Role::kClass) item.sparql = graph_.sparql(item.node);
  }
  if (reworded) graph_.generation_ = next_generation();
  return reworded;
}

Graph Editor::finish() && {
  reword();

  Nodes schema_nodes = find_schema_nodes(graph_);
  std::ranges::set_symmetric_difference(schema_nodes, schema_->schema_nodes,
                                        std::inserter(changed_, changed_.end()));
  schema_->schema_nodes = std::move(schema_nodes);
  rename(graph_, std::move(changed_));
  return std::move(graph_);
}

void Editor::rename(Graph& graph, std::unordered_set<NodeId> nodes) {
  const auto add = [&](NodeId node, NamesBuilder& names) { add_names(graph, node, names); };
  graph.names_ = std::make_shared<Names>(graph.names().renamed(std::move(nodes), add));
}

}  // namespace kbqa
