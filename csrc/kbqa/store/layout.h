#pragma once

// How a graph is laid out in RocksDB values. docs/index-format.md describes it in full.

#include <algorithm>

#include "kbqa/store/graph.h"
#include "kbqa/store/packed.h"

namespace kbqa::layout {

// A key is one of these bytes and a big-endian number, counted from 0 in each table.
enum Table : uint8_t { kHeader, kTerms, kSlots, kNodes, kHubs, kSources, kTables };

inline std::string key_of(Table table, uint32_t number) {
  std::string key(1, table);
  packed::put(key, __builtin_bswap32(number));
  return key;
}

inline constexpr uint32_t kPageNodes = 256;   // In a value of kTerms or kNodes.
inline constexpr uint32_t kPageSlots = 4096;  // In a value of kSlots.
inline constexpr uint32_t kHubSize = 128;     // A longer list of neighbours goes to kHubs.

// What is known of a node without reading its record.
struct NodeInfo {
  static constexpr uint32_t kMaxDegree = (1 << 28) - 1;
  uint32_t bits = 0;

  NodeInfo() = default;
  NodeInfo(NodeKind kind, Value value, uint64_t degree)
      : bits(std::min<uint64_t>(degree, kMaxDegree) << 4 | !std::isnan(value.day) << 3 |
             !std::isnan(value.number) << 2 | static_cast<uint32_t>(kind)) {}

  NodeKind kind() const { return static_cast<NodeKind>(bits & 3); }
  bool has_number() const { return bits & 4; }
  bool has_day() const { return bits & 8; }
  uint32_t degree() const { return bits >> 4; }
};

// A term is stored as the number of a shared prefix, and the rest.
struct StoredTerm {
  uint32_t prefix;
  std::string_view rest;

  StoredTerm(const char* begin, const char* end) : prefix(packed::take_varint(begin)) {
    rest = {begin, end};
  }
  bool equals(std::string_view key, const std::vector<std::string>& prefixes) const {
    const std::string& start = prefixes[prefix];
    return key.size() == start.size() + rest.size() && key.ends_with(rest) &&
           key.starts_with(start);
  }
};

inline uint32_t hash_of(std::string_view key) { return packed::hash(key) >> 32; }
inline size_t first_slot(uint32_t hash, size_t slots) { return uint64_t{hash} * slots >> 32; }

// Appends one id of an ascending list. The first is stored as its signed distance from `last`,
// which starts as the list's owner: a node's CVTs and literals are usually numbered near it.
inline void put_id(std::string& out, NodeId id, NodeId last, bool first) {
  auto step = static_cast<int32_t>(id - last);
  packed::put_varint(out, first ? static_cast<uint32_t>(step << 1 ^ step >> 31) : id - last);
}

inline NodeId take_first_id(const char*& at, NodeId owner) {
  auto first = static_cast<uint32_t>(packed::take_varint(at));
  return owner + (first >> 1 ^ -(first & 1));
}

inline void take_ids(const char* at, size_t count, NodeId owner, Nodes& out) {
  if (count == 0) return;
  NodeId id = take_first_id(at, owner);
  out.push_back(id);
  if (count == 1) return;
  out.resize(out.size() + count - 1);
  for (auto next = out.end() - (count - 1); next != out.end(); ++next) {
    *next = id += packed::take_varint(at);
  }
}

}  // namespace kbqa::layout
