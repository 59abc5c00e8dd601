#include "kbqa/store/graph.h"

#include "kbqa/store/base.h"
#include "kbqa/store/delta.h"
#include "kbqa/store/node_names.h"
#include "kbqa/store/term.h"

namespace kbqa {
namespace {

// Appends an edge's nodes after a change, given how to append at most n of the base's.
void merge(const Change& change, Edge edge, Nodes& out, size_t limit, auto from_base) {
  auto removed = Change::of_edge(change.removed, edge);
  size_t begin = out.size();
  from_base(std::min<size_t>(limit, kNone) + removed.size());
  auto is_removed = [&](NodeId node) {
    return std::ranges::binary_search(removed, link_of(edge, node));
  };
  out.erase(std::remove_if(out.begin() + begin, out.end(), is_removed), out.end());
  size_t middle = out.size();
  auto added = Change::of_edge(change.added, edge);
  for (Link link : added.first(std::min(limit, added.size()))) out.push_back(node_of(link));
  std::inplace_merge(out.begin() + begin, out.begin() + middle, out.end());
  out.resize(begin + std::min(limit, out.size() - begin));
}

void recount(const Change& change, std::vector<EdgeCount>& out, size_t begin) {
  size_t middle = out.size();
  for (auto link = change.added.begin(); link != change.added.end();) {
    Edge edge = edge_of(*link);
    auto count = static_cast<uint32_t>(Change::of_edge(change.added, edge).size());
    auto last = out.begin() + middle;
    auto found = std::ranges::lower_bound(out.begin() + begin, last, edge, {}, &EdgeCount::edge);
    if (found != last && found->edge == edge) {
      found->count += count;
    } else {
      out.push_back({edge, count});
    }
    link += count;
  }
  for (size_t i = begin; i < middle; ++i) {
    out[i].count -= Change::of_edge(change.removed, out[i].edge).size();
  }
  std::ranges::sort(out.begin() + begin, out.end(), {}, &EdgeCount::edge);
}

}  // namespace

void Graph::edges(NodeId node, std::vector<EdgeCount>& out) const {
  size_t begin = out.size();
  if (node < base_->node_count()) base_->edges(node, out);
  const NodeChange* change = delta_ ? delta_->find(node) : nullptr;
  if (change) recount(change->links, out, begin);
  if (change || !hidden_.empty()) {
    auto is_gone = [&](EdgeCount edge) { return edge.count == 0 || is_hidden(edge.edge); };
    out.erase(std::remove_if(out.begin() + begin, out.end(), is_gone), out.end());
  }
}

void Graph::edges(NodeId node, std::vector<EdgeGlance>& out) const {
  if (hidden_.empty() && !(delta_ && delta_->find(node))) return base_->edges(node, out);
  std::vector<EdgeCount> counts;
  edges(node, counts);
  for (auto [edge, count] : counts) out.push_back({edge, count, kNone});
}

void Graph::neighbours(NodeId node, Edge edge, Nodes& out, size_t limit) const {
  if (is_hidden(edge)) return;
  auto from_base = [&](size_t most) {
    if (node < base_->node_count()) base_->neighbours(node, edge, out, most);
  };
  const NodeChange* change = delta_ ? delta_->find(node) : nullptr;
  change ? merge(change->links, edge, out, limit, from_base) : from_base(limit);
}

void Graph::sources(Edge edge, Nodes& out, size_t limit) const {
  if (is_hidden(edge)) return;
  auto from_base = [&](size_t most) { base_->sources(edge, out, most); };
  bool changed = delta_ && delta_->sources.contains(edge);
  changed ? merge(delta_->sources.at(edge), edge, out, limit, from_base) : from_base(limit);
}

NodeKind Graph::kind(NodeId node) const {
  const NodeChange* change = delta_ ? delta_->find(node) : nullptr;
  return (change ? change->info : base_->info(node)).kind();
}

uint32_t Graph::degree(NodeId node) const {
  if (hidden_.empty()) {
    const NodeChange* change = delta_ ? delta_->find(node) : nullptr;
    return (change ? change->info : base_->info(node)).degree();
  }
  thread_local std::vector<EdgeCount> visible;
  visible.clear();
  edges(node, visible);
  uint32_t degree = 0;
  for (EdgeCount edge : visible) degree += edge.count;
  return degree;
}

Value Graph::value(NodeId node) const {
  const NodeChange* change = delta_ ? delta_->find(node) : nullptr;
  return change ? change->value : base_->value(node);
}

std::string Graph::id(NodeId node) const { return term::id(key(node)); }

std::string Graph::sparql(NodeId node) const {
  // A query can't name a blank node, so one that a question can name is exported as an IRI.
  bool named = kind(node) == NodeKind::kBlank && has_given_name(*this, node);
  return term::write(key(node), named ? NodeKind::kNamed : kind(node));
}

std::optional<NodeId> Graph::find(std::string_view id) const {
  std::string keys[4];
  (keys[0] += term::kIri) += id;
  term::put_name(keys[1], id);
  if (id.starts_with("_:")) term::put_blank(keys[2], id.substr(2));
  term::put_literal(keys[3], id);
  for (const std::string& key : keys) {
    if (auto node = find_key(key); node && degree(*node) > 0) return node;
  }
  return std::nullopt;
}

NodeId Graph::node_count() const { return base_->node_count() + (delta_ ? delta_->new_nodes : 0); }

const std::string& Graph::folder() const { return base_->folder(); }

std::string Graph::key(NodeId node) const {
  return node < base_->node_count() ? base_->key(node) : *delta_->keys.find(node);
}

std::optional<NodeId> Graph::find_key(std::string_view key) const {
  if (auto node = base_->find(key); node || !delta_) return node;
  const NodeId* found = delta_->ids.find(std::string(key));
  return found ? std::optional(*found) : std::nullopt;
}

}  // namespace kbqa
