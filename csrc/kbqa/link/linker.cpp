#include "kbqa/link/linker.h"

#include "kbqa/link/guesses.h"
#include "kbqa/link/whole_names.h"

namespace kbqa {

std::vector<Mention> link(const Names& names, const Text& text, const LinkOptions& options) {
  thread_local std::pair<std::vector<Layer>, TokenizedText> buffers;
  auto& [layers, question] = buffers;
  layers.clear();
  const std::span<const Overlay> overlays = names.overlays();
  if (names.base()) layers.push_back({names.base(), overlays});
  for (size_t i = 0; i < overlays.size(); ++i) {
    layers.push_back({overlays[i].table.get(), overlays.subspan(i + 1)});
  }
  if (options.extra && options.extra->table()) layers.push_back({options.extra->table(), {}});

  question.read(text);
  Readings readings(question, options);
  for (const Layer& layer : layers) find_whole_names(question, layer, readings);
  find_values(question, layers, readings);
  if (options.fuzzy) guess_names(question, layers, readings);
  return readings.finish();
}

}  // namespace kbqa
