#include "kbqa/search/ranges.h"

#include "kbqa/query/sets.h"

namespace kbqa {
namespace {

constexpr size_t kSourcesRead = 512, kValuesRead = 10;
constexpr size_t kLabelBytes = 48;  // The start of a long text shows its kind well enough.

std::string start_of(std::string text) {
  size_t end = std::min(text.size(), kLabelBytes);
  while (end < text.size() && (text[end] & 0xC0) == 0x80) ++end;
  text.resize(end);
  return text;
}

}  // namespace

Ranges::Ranges(const Graph& graph, const Lexicon& lexicon)
    : graph_(graph), lexicon_(lexicon), entries_(new Entry[2 * graph.schema().items.size()]) {}

const Phrase& Ranges::of(Edge edge) const {
  Entry& entry = entries_[edge];
  std::call_once(entry.made, [&] {
    Nodes sources, values;
    graph_.sources(edge, sources, kSourcesRead);
    for (NodeId source : spread(sources, kValuesRead)) graph_.neighbours(source, edge, values, 1);
    std::vector<std::string> labels;
    for (NodeId value : values) {
      labels.push_back(fold(start_of(graph_.label(value, Language::kEnglish))));
    }
    entry.mean = std::make_unique<Phrase>(lexicon_.mean(labels));
  });
  return *entry.mean;
}

}  // namespace kbqa
