#include "kbqa/store/base.h"

#include <rocksdb/db.h>
#include <rocksdb/table.h>

#include <cstdlib>
#include <deque>
#include <mutex>

#include "kbqa/store/files.h"

namespace kbqa {

using namespace layout;
using packed::load;
using packed::take_varint;

struct Base::Database {
  std::unique_ptr<rocksdb::DB> db;
  std::mutex mutex;
  std::deque<rocksdb::PinnableSlice> pinned;
  std::unique_ptr<void, void (*)(void*)> pointers{nullptr, std::free};
};

// Walks a node's edges in ascending order.
class Base::Record {
 public:
  Record(const Base& base, NodeId node) {
    const char* entry = base.entry(node);
    const char* page = entry - node % kPageNodes * 8;
    auto info = load<NodeInfo>(entry + 4);
    at_ = page + load<uint32_t>(entry) + info.has_number() * 8 + info.has_day() * 4;
    end_ = page + load<uint32_t>(entry + 8);
  }

  bool next() {
    if (at_ == end_) return false;
    uint64_t head = take_varint(at_);
    edge += head >> 1;
    count = head & 1 ? take_varint(at_) : 1;
    if (count == 1 || count > kHubSize) {
      list = at_;
      while (*at_++ & 128) {
      }
    } else {
      list = packed::take_text(at_).data();
    }
    return true;
  }

  Edge edge = 0;
  uint32_t count = 0;
  const char* list = nullptr;  // The ids, or for a hub their number in kHubs.

 private:
  const char *at_, *end_;
};

Base::Base(std::string folder) : folder_(std::move(folder)), database_(new Database) {
  rocksdb::BlockBasedTableOptions table;
  table.no_block_cache = true;
  rocksdb::Options options;
  options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table));
  options.allow_mmap_reads = true;
  options.advise_random_on_open = false;
  // Every file stays open, so this graph outlives the removal of its folder.
  options.max_open_files = -1;
  options.max_file_opening_threads = 1;
  rocksdb::DB* db = nullptr;
  rocksdb::Status status = rocksdb::DB::OpenForReadOnly(options, folder_ + "/graph", &db);
  if (!status.ok()) throw_damaged(folder_, status.ToString());
  database_->db.reset(db);

  const char* at = read(kHeader, 0);
  node_count_ = take_varint(at);
  size_t total = 0;
  for (uint32_t& size : sizes_) total += size = take_varint(at);
  prefixes_.resize(take_varint(at));
  for (std::string& prefix : prefixes_) prefix = packed::take_text(at);

  // calloc leaves fresh pages untouched, so opening doesn't take longer for a larger graph.
  database_->pointers.reset(std::calloc(total + 1, sizeof(const char*)));
  auto* next = static_cast<const char**>(database_->pointers.get());
  if (!next) throw std::bad_alloc();
  for (int t = 0; t < kTables; next += sizes_[t++]) values_[t] = next;
}

Base::~Base() = default;

const char* Base::read(Table table, uint32_t number) const {
  std::unique_lock lock(database_->mutex);
  rocksdb::PinnableSlice& value = database_->pinned.emplace_back();
  lock.unlock();
  std::string key = key_of(table, number);
  rocksdb::DB& db = *database_->db;
  rocksdb::Status status = db.Get(rocksdb::ReadOptions(), db.DefaultColumnFamily(), key, &value);
  if (!status.ok()) throw_damaged(folder_, status.ToString());
  return value.data();
}

const char* Base::fetch(Table table, uint32_t number) const {
  const char* value = read(table, number);
  __atomic_store_n(&values_[table][number], value, __ATOMIC_RELEASE);
  return value;
}

Value Base::value(NodeId node) const {
  const char* at = entry(node);
  auto info = load<NodeInfo>(at + 4);
  const char* record = at - node % kPageNodes * 8 + load<uint32_t>(at);
  Value value;
  if (info.has_number()) value.number = load<double>(record);
  if (info.has_day()) value.day = load<uint32_t>(record + info.has_number() * 8);
  return value;
}

void Base::edges(NodeId node, std::vector<EdgeCount>& out) const {
  for (Record record(*this, node); record.next();) out.emplace_back(record.edge, record.count);
}

[[gnu::flatten]] void Base::edges(NodeId node, std::vector<EdgeGlance>& out) const {
  for (Record record(*this, node); record.next();) {
    const NodeId only = record.count == 1 ? take_first_id(record.list, node) : kNone;
    out.emplace_back(record.edge, record.count, only);
  }
}

void Base::neighbours(NodeId node, Edge edge, Nodes& out, size_t limit) const {
  for (Record record(*this, node); record.next() && record.edge <= edge;) {
    if (record.edge != edge) continue;
    const char* list = record.count > kHubSize ? get(kHubs, take_varint(record.list)) : record.list;
    return take_ids(list, std::min<size_t>(record.count, limit), node, out);
  }
}

void Base::sources(Edge edge, Nodes& out, size_t limit) const {
  if (edge >= sizes_[kSources]) return;
  const char* at = get(kSources, edge);
  size_t count = take_varint(at);
  take_ids(at, std::min(count, limit), 0, out);
}

StoredTerm Base::term(NodeId node) const {
  const char* page = get(kTerms, node / kPageNodes);
  const char* offset = page + node % kPageNodes * 4;
  return {page + load<uint32_t>(offset), page + load<uint32_t>(offset + 4)};
}

std::string Base::key(NodeId node) const {
  StoredTerm stored = term(node);
  const std::string& prefix = prefixes_[stored.prefix];
  std::string key;
  key.reserve(prefix.size() + stored.rest.size());
  (key += prefix) += stored.rest;
  return key;
}

std::optional<NodeId> Base::find(std::string_view key) const {
  size_t slots = size_t{sizes_[kSlots]} * kPageSlots;
  for (size_t slot = first_slot(hash_of(key), slots);; slot = (slot + 1) % slots) {
    auto node = load<NodeId>(get(kSlots, slot / kPageSlots) + slot % kPageSlots * 4);
    if (node == kNone) return std::nullopt;
    if (term(node).equals(key, prefixes_)) return node;
  }
}

}  // namespace kbqa
