#pragma once

#include <memory>
#include <mutex>

#include "kbqa/search/layout.h"
#include "kbqa/store/graph.h"
#include "kbqa/text/lexicon.h"

namespace kbqa {

// What kind of thing each edge leads to, told by a sample of its values. Most graphs declare no
// classes, yet the mean vector of Paris, Lima and Oslo lies near `city` and `where`. It describes
// the relation and never one answer, so a value that merely sounds plausible gains nothing.
// Any number of threads may use it.
class Ranges {
 public:
  Ranges(const Graph& graph, const Lexicon& lexicon);

  // A phrase of one word. It is made on first use: most of a large schema is never met.
  const Phrase& of(Edge edge) const;

 private:
  struct Entry {
    std::once_flag made;
    std::unique_ptr<Phrase> mean;
  };

  const Graph& graph_;
  const Lexicon& lexicon_;
  std::unique_ptr<Entry[]> entries_;
};

}  // namespace kbqa
