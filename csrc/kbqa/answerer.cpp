#include "kbqa/answerer.h"

#include <fstream>
#include <mutex>
#include <nlohmann/json.hpp>

#include "kbqa/answer/batch.h"
#include "kbqa/answer/browse.h"
#include "kbqa/store/schema_vectors.h"
#include "kbqa/store/store.h"

namespace kbqa {

struct Answerer::State {
  State(const std::string& index, const std::string& bundle, std::vector<std::string> hidden)
      : store(index, std::move(hidden)),
        heads(bundle + "/fast.bin"),
        lexicon(std::make_shared<Lexicon>(bundle)) {
    try {
      const auto manifest = nlohmann::json::parse(std::ifstream(bundle + "/bundle.json"));
      defaults = {manifest.at("calibration").get<Calibration>(), manifest.at("min_confidence")};
      fingerprint = manifest.at("fingerprint");
    } catch (const nlohmann::json::exception&) {
      throw Error(bundle + " is not a whole bundle: write it again with `kbqa bundle`.");
    }
    current();
  }

  std::shared_ptr<const Domain> current() {
    std::shared_ptr<const Graph> graph = store.snapshot();
    const std::lock_guard lock(mutex);
    if (!domain || &domain->graph() != graph.get()) {
      const std::vector<float> sentences =
          read_schema_vectors(*graph, fingerprint, heads.sentence_width());
      domain = std::make_shared<Domain>(
          graph, lexicon, heads.project(sentences.data(), graph->schema().items.size()));
    }
    return domain;
  }

  Store store;
  FastHeads heads;
  std::shared_ptr<const Lexicon> lexicon;
  ResultOptions defaults;
  std::string fingerprint;
  std::mutex mutex;
  std::shared_ptr<const Domain> domain;
};

Answerer::Answerer(const std::string& index, const std::string& bundle,
                   std::vector<std::string> hidden)
    : state_(std::make_unique<State>(index, bundle, std::move(hidden))) {}

Answerer::~Answerer() = default;

v1::Result Answerer::ask(const std::string& question, const AskOptions& options) const {
  std::vector<Batch::Entry> entries;
  entries.push_back({question, state_->current()});
  Batch batch(std::move(entries));
  batch.set_heads(state_->heads);
  batch.search(kFastSearch);
  const float threshold = options.min_confidence.value_or(state_->defaults.min_confidence);
  v1::Result result;
  batch.write(0, {state_->defaults.calibration, threshold, options.limit, options.offset}, {},
              result);
  return result;
}

v1::Links Answerer::link(const std::string& text) const {
  return find_links(*state_->current(), text);
}

v1::Neighbourhood Answerer::expand(const std::string& entity, size_t limit) const {
  return find_neighbourhood(*state_->store.snapshot(), entity, limit);
}

}  // namespace kbqa
