#include "kbqa/store/roles.h"

#include <numeric>

#include "kbqa/error.h"
#include "kbqa/store/classes.h"
#include "kbqa/store/iri.h"
#include "kbqa/store/item_words.h"
#include "kbqa/store/node_names.h"
#include "kbqa/store/vocabulary.h"

namespace kbqa {
namespace {

using namespace vocabulary;

constexpr size_t kRoleSample = 256;

double share(const Graph& graph, Edge edge, auto holds) {
  Nodes nodes = sample_sources(graph, edge, kRoleSample);
  return nodes.empty() ? 0 : 1.0 * std::ranges::count_if(nodes, holds) / nodes.size();
}

bool means_name(std::string_view word) {
  return is_among(word, {"name", "label", "pref label", "preferred label", "display name",
                         "full name", "名称", "名字", "姓名", "中文名", "中文名称"});
}

bool means_alias(std::string_view word) {
  // clang-format off
  return is_among(word, {
      "alias", "aliases", "alt label", "alt name", "alternate name", "alternative name",
      "alternative names", "also known as", "aka", "other name", "other names", "nick",
      "nickname", "nicknames", "short name", "abbreviation", "synonym", "synonyms",
      "has exact synonym", "english name", "chinese name", "official name", "别名", "别称",
      "又名", "又称", "简称", "全称", "全名", "本名", "原名", "曾用名", "昵称", "绰号", "笔名",
      "艺名", "俗称", "其他名称", "外文名", "外文名称", "英文名", "英文名称", "同义词"});
  // clang-format on
}

bool means_type(std::string_view word) {
  return is_among(word, {"type", "rdf:type", "is a", "isa", "instance of", "instanceof", "class",
                         "entity type", "类型", "实体类型", "类别"});
}

// Whether an entity's IRI already reads as its name, as `曹操` and `Michael_Curtiz` do.
bool is_readable(const Graph& graph, NodeId node) {
  if (graph.kind(node) == NodeKind::kBlank) return false;
  std::string id = graph.id(node), name = term::own_name(graph.key(node));
  return !is_path(id) || name.find_first_of("0123456789") == name.npos;
}

Role role_by_name(const Graph& graph, ItemId relation) {
  const SchemaItem& item = graph.schema().items[relation];
  if (is(item.key, kRdfs, {"label"}) || is(item.key, kSkos, {"prefLabel"})) return Role::kLabel;
  if (is(item.key, kSkos, {"altLabel", "hiddenLabel"})) return Role::kAlias;
  if (is_in(item.key, kOwl) ||
      (is_in(item.key, kRdfs) && !is(item.key, kRdfs, {"comment", "member", "subClassOf"}))) {
    return Role::kMeta;
  }
  std::string word = fold(item.names[0]);
  bool is_title = word == "title", is_name = means_name(word);
  if (!is_title && !is_name && !means_alias(word)) return Role::kFact;
  Edge edge = forward(relation);
  auto is_text = [&](NodeId node) {
    return graph.kind(node) == NodeKind::kLiteral ||
           (graph.kind(node) == NodeKind::kNamed && !is_path(graph.id(node)));
  };
  if (share(graph, reversed(edge), is_text) < 0.5) return Role::kFact;
  if (!is_title && !is_name) return Role::kAlias;

  // A title may be a book's or a job's, and only in the first case is it the one name there is.
  Role otherwise = is_title ? Role::kFact : Role::kAlias;
  if (term::tag(item.key) != term::kIri) return otherwise;
  bool is_english = is_ascii_letter(word[0]);
  bool is_standard = is_english && (is_name || item.id.starts_with("http://purl.org/dc/"));
  auto needs_label = [&](NodeId node) {
    return name_nodes(graph, node, Role::kLabel).empty() &&
           ((is_standard && is_path(graph.id(node))) || !is_readable(graph, node));
  };
  // Things are told apart by their names, but many people share a job's title.
  bool is_distinct = is_standard || item.edges[1].sources * 2 >= item.edges[0].sources;
  if (is_title && !is_standard &&
      share(graph, edge, [&](NodeId node) { return graph.kind(node) == NodeKind::kBlank; }) > 0.5) {
    return Role::kFact;
  }
  return is_distinct && share(graph, edge, needs_label) > 0.5 ? Role::kLabel : otherwise;
}

// How surely the relation gives classes. 0 if it doesn't.
int type_rank(const Graph& graph, ItemId relation) {
  const SchemaItem& item = graph.schema().items[relation];
  if (is(item.key, kWikidataProperty, {"P31"})) return 3;
  if (is(item.key, kRdf, {"type"})) {
    auto is_own = [&](NodeId node) { return !is_built_in(graph.key(node)); };
    return share(graph, reversed(forward(relation)), is_own) > 0 ? 2 : 0;
  }
  if (item.id.ends_with("type.object.type")) return 2;
  if (!means_type(fold(item.names[0]))) return 0;
  // Under such a name, it must sort much of the graph into few kinds.
  uint64_t commonest = 0;
  for (const SchemaItem& other : graph.schema().items) {
    commonest = std::max(commonest, other.edges[0].sources);
  }
  uint64_t members = item.edges[0].sources, kinds = item.edges[1].sources;
  return members * 2 >= commonest && kinds * kinds <= 4 * members && kinds < members;
}

std::vector<ItemId> items_called(const Schema& schema, const std::string& name) {
  std::vector<ItemId> called;
  for (ItemId id = 0; id < schema.items.size(); ++id) {
    if (is_called(schema.items[id], name)) called.push_back(id);
  }
  if (called.empty()) throw Error("The graph has no relation or class called \"" + name + "\".");
  return called;
}

}  // namespace

SchemaItem make_item(std::string key, Role role) {
  return {
      .role = role, .id = term::id(key), .sparql = term::write(key, NodeKind::kNamed), .key = key};
}

Nodes sample_sources(const Graph& graph, Edge edge, size_t most) {
  Nodes nodes;
  graph.sources(edge, nodes);
  if (nodes.size() <= most) return nodes;
  for (size_t i = 0; i < most; ++i) nodes[i] = nodes[i * nodes.size() / most];
  nodes.resize(most);
  return nodes;
}

void choose_roles(const Graph& graph, Schema& schema, ItemId first, const Declarations& declared) {
  auto& items = schema.items;
  std::vector<ItemId> open(items.size() - first);
  std::iota(open.begin(), open.end(), first);
  // The standard labels come first, since they name the other relations. Then the commonest.
  std::ranges::stable_sort(open, std::greater(), [&](ItemId id) {
    return std::pair(is_built_in(items[id].key) || is_in(items[id].key, kSkos), items[id].count);
  });
  auto is_standard_label = [&](ItemId id) {
    return is(items[id].key, kRdfs, {"label"}) || is(items[id].key, kSkos, {"prefLabel"});
  };
  for (ItemId id : open) items[id].role = is_standard_label(id) ? Role::kLabel : Role::kFact;
  for (ItemId id : open) find_words(graph, items[id]);

  std::vector<bool> is_declared(items.size());
  // A compaction declares every relation, by its term.
  std::unordered_map<std::string_view, ItemId> by_term;
  for (ItemId id : open) by_term[items[id].sparql] = id;
  for (const auto& [name, role] : declared.roles) {
    auto exact = by_term.find(name);
    for (ItemId id :
         exact == by_term.end() ? items_called(schema, name) : std::vector{exact->second}) {
      if (role == Role::kType && schema.type_relation != kNone && schema.type_relation != id) {
        throw Error("Only one relation can give the types, but \"" + name + "\" names a second.");
      }
      if (role == Role::kType) schema.type_relation = id;
      items[id].role = role;
      is_declared[id] = true;
    }
  }
  std::erase_if(open, [&](ItemId id) { return is_declared[id]; });
  for (ItemId id : open) items[id].role = role_by_name(graph, id);

  if (schema.type_relation == kNone) {
    int best = 0;
    for (ItemId id : open) {
      if (int rank = type_rank(graph, id); rank > best) best = rank, schema.type_relation = id;
    }
    if (best > 0) items[schema.type_relation].role = Role::kType;
  }
  if (schema.type_relation != kNone && schema.type_relation >= first) {
    count_classes(graph, schema,
                  sample_sources(graph, reversed(forward(schema.type_relation)), kNone));
  }

  Nodes schema_nodes = find_schema_nodes(graph);
  auto is_schema = [&](NodeId node) { return std::ranges::binary_search(schema_nodes, node); };
  for (ItemId id : open) {
    if (items[id].role != Role::kFact) continue;
    // rdf:type that only declares properties and classes gives the types that an update may bring.
    if (is(items[id].key, kRdf, {"type"}) && schema.type_relation == kNone) {
      items[schema.type_relation = id].role = Role::kType;
    } else if (!schema_nodes.empty() && share(graph, forward(id), is_schema) == 1) {
      items[id].role = Role::kMeta;
    }
  }

  for (ItemId id = first; id < items.size(); ++id) find_words(graph, items[id]);
  for (const std::string& name : declared.cvts) {
    for (ItemId id : items_called(schema, name)) items[id].declares_cvts = true;
  }
}

}  // namespace kbqa
