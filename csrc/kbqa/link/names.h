#pragma once

#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <unordered_set>
#include <utility>
#include <vector>

#include "kbqa/ids.h"

namespace kbqa {

// How a node came by a name.
enum class NameKind : uint8_t {
  kLabel,
  kBare,     // A label without its qualifier: `Casablanca` for `Casablanca (1942 film)`.
  kAlias,    // From an alias relation, or from the user's corrections.
  kLiteral,  // The node is a literal, and this is its text.
};

class NameTable;
class NameTableWriter;

// Collects names, in any order and with repeats. One thread at a time may use it.
class NamesBuilder {
 public:
  NamesBuilder();
  NamesBuilder(NamesBuilder&&) noexcept;
  NamesBuilder& operator=(NamesBuilder&&) noexcept;
  ~NamesBuilder();

  // Takes the name as written, and derives its bare forms. Text over 255 bytes is no name.
  void add(NodeId node, std::string_view name, NameKind kind, uint32_t degree);

  // Each of these two uses the builder up. This one writes and syncs the file `names.bin`.
  void write(const std::filesystem::path& folder);
  std::shared_ptr<const NameTable> build();

 private:
  std::unique_ptr<NameTableWriter> writer_;
};

// A table of names, which takes the place of those below it for some nodes.
struct Overlay {
  std::shared_ptr<const NameTable> table;
  std::shared_ptr<const std::unordered_set<NodeId>> nodes;
};

// Every name in a graph, searchable exactly, by its parts and through typos. It never changes, is
// cheap to copy, and any number of threads may read it.
class Names {
 public:
  Names() = default;
  // Maps what NamesBuilder::write() left in the folder.
  explicit Names(const std::filesystem::path& folder);

  // These names, with all those of `nodes` replaced by what `add` gives for each. It may be asked
  // about nodes that were renamed earlier too.
  Names renamed(std::unordered_set<NodeId> nodes,
                const std::function<void(NodeId, NamesBuilder&)>& add) const;

  const NameTable* base() const { return base_.get(); }            // Null if there is none.
  std::span<const Overlay> overlays() const { return overlays_; }  // The latest last.

 private:
  std::shared_ptr<const NameTable> base_;
  std::vector<Overlay> overlays_;
};

// A user's own names for nodes. They link as aliases, ahead of any namesake in the graph.
class ExtraNames {
 public:
  ExtraNames() = default;
  explicit ExtraNames(const std::vector<std::pair<std::string, NodeId>>& names);

  const NameTable* table() const { return table_.get(); }

 private:
  std::shared_ptr<const NameTable> table_;
};

}  // namespace kbqa
