#include "kbqa/store/store.h"

#include <mutex>

#include "kbqa/error.h"
#include "kbqa/store/editor.h"
#include "kbqa/store/files.h"
#include "kbqa/store/packed.h"

namespace kbqa {

struct Loaded {
  explicit Loaded(const std::string& index) : manifest(index) {}

  Manifest manifest;
  uint64_t log_hash = 0;
  Graph whole;
  std::shared_ptr<const Graph> visible;
};

struct Store::State {
  std::string index;
  std::vector<std::string> hidden;
  std::mutex reading, loading;
  std::shared_ptr<const Loaded> loaded;

  std::shared_ptr<const Loaded> current() {
    std::lock_guard lock(reading);
    return loaded;
  }

  std::shared_ptr<const Loaded> latest() {
    if (auto known = current(); known->manifest.is_current()) return known;
    std::lock_guard lock(loading);
    if (!loaded->manifest.is_current()) refresh();
    return loaded;
  }

  // Applies only the updates that the graph so far lacks.
  std::shared_ptr<const Loaded> load() {
    auto next = std::make_shared<Loaded>(index);
    const Manifest& manifest = next->manifest;
    std::string log = read_updates(manifest.folder, manifest.update_bytes);
    next->log_hash = packed::hash(log);
    // A copy of the index that was updated elsewhere may have been moved into this one's place.
    uint64_t applied = loaded ? loaded->manifest.update_bytes : 0;
    bool continues = loaded && loaded->manifest.folder == manifest.folder &&
                     packed::hash(std::string_view(log).substr(0, applied)) == loaded->log_hash;
    next->whole = continues ? loaded->whole : Editor::open(manifest.folder);
    if (auto rest = std::string_view(log).substr(continues ? applied : 0); !rest.empty()) {
      Editor editor(next->whole);
      editor.apply(rest);
      next->whole = std::move(editor).finish();
    }
    next->visible = std::make_shared<Graph>(
        hidden.empty() ? next->whole : Editor::hide(next->whole, hidden, !loaded));
    return next;
  }

  // A rebuild removes the old files, perhaps just as they are being opened.
  void refresh() {
    for (int tries = 3;; --tries) {
      try {
        auto next = load();
        std::lock_guard lock(reading);
        return loaded.swap(next);
      } catch (const Error&) {
        if (tries == 1) throw;
      }
    }
  }
};

Store::Store(const std::string& folder, std::vector<std::string> hidden) : state_(new State) {
  state_->index = folder;
  state_->hidden = std::move(hidden);
  state_->refresh();
  // The process may change its working directory later.
  state_->index = std::filesystem::absolute(folder);
}

Store::~Store() = default;

std::shared_ptr<const Graph> Store::snapshot() const { return state_->latest()->visible; }

std::shared_ptr<const Graph> Store::whole_snapshot() const {
  return std::make_shared<Graph>(state_->latest()->whole);
}

const std::string& Store::folder() const { return state_->index; }

}  // namespace kbqa
