#include "kbqa/link/names.h"

#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "kbqa/error.h"
#include "kbqa/link/bare_names.h"
#include "kbqa/link/name_table.h"
#include "kbqa/link/name_table_writer.h"

namespace kbqa {
namespace {

std::shared_ptr<const NameTable> build_in_memory(NameTableWriter& writer) {
  std::string bytes;
  NameOutput output([&](std::string_view more) { bytes += more; });
  writer.write(output);
  return std::make_shared<const NameTable>(std::move(bytes));
}

}  // namespace

NamesBuilder::NamesBuilder() : writer_(std::make_unique<NameTableWriter>()) {}
NamesBuilder::NamesBuilder(NamesBuilder&&) noexcept = default;
NamesBuilder& NamesBuilder::operator=(NamesBuilder&&) noexcept = default;
NamesBuilder::~NamesBuilder() = default;

void NamesBuilder::add(NodeId node, std::string_view name, NameKind kind, uint32_t degree) {
  // Folding shortens text by a factor of three at most, short of runs of spaces or accents.
  if (name.size() > 3 * kLongestName) return;
  const std::string folded = fold(name);
  Bearer bearer{node, std::min(degree, Bearer::kMaxDegree), uint32_t(kind)};
  for (std::string_view form = trim_name(folded); !form.empty(); form = without_qualifier(form)) {
    writer_->add(form, bearer);
    if (kind == NameKind::kLabel) bearer.kind = uint32_t(NameKind::kBare);
  }
}

void NamesBuilder::write(const std::filesystem::path& folder) {
  const std::filesystem::path path = folder / kNameFileName;
  const auto check = [&](bool succeeded) {
    if (!succeeded) throw Error("Can't write " + path.string() + ": " + std::strerror(errno) + ".");
  };
  const auto close = [](std::FILE* file) { std::fclose(file); };
  const std::unique_ptr<std::FILE, decltype(close)> file(std::fopen(path.c_str(), "wbe"));
  check(file != nullptr);
  NameOutput output([&](std::string_view bytes) {
    check(std::fwrite(bytes.data(), 1, bytes.size(), file.get()) == bytes.size());
  });
  std::exchange(writer_, std::make_unique<NameTableWriter>())->write(output);
  check(std::fflush(file.get()) == 0 && ::fsync(::fileno(file.get())) == 0);
}

std::shared_ptr<const NameTable> NamesBuilder::build() {
  return build_in_memory(*std::exchange(writer_, std::make_unique<NameTableWriter>()));
}

Names::Names(const std::filesystem::path& folder)
    : base_(std::make_shared<const NameTable>(folder / kNameFileName)) {}

Names Names::renamed(std::unordered_set<NodeId> nodes,
                     const std::function<void(NodeId, NamesBuilder&)>& add) const {
  // Every overlay slows each question, and every merge slows an update. So small ones are merged,
  // and each of the rest is several times the size of the next.
  constexpr size_t kSmall = 1024, kRatio = 8;
  Names names = *this;
  for (auto& overlays = names.overlays_; !overlays.empty(); overlays.pop_back()) {
    const auto& earlier = *overlays.back().nodes;
    if (earlier.size() > std::max(kSmall, kRatio * nodes.size())) break;
    nodes.insert(earlier.begin(), earlier.end());
  }
  NamesBuilder builder;
  for (const NodeId node : nodes) add(node, builder);
  names.overlays_.push_back(
      {builder.build(), std::make_shared<const std::unordered_set<NodeId>>(std::move(nodes))});
  return names;
}

ExtraNames::ExtraNames(const std::vector<std::pair<std::string, NodeId>>& names) {
  NameTableWriter writer;
  for (const auto& [name, node] : names) {
    writer.add(trim_name(fold(name)), {node, Bearer::kMaxDegree, uint32_t(NameKind::kAlias)});
  }
  if (!names.empty()) table_ = build_in_memory(writer);
}

}  // namespace kbqa
