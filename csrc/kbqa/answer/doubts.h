#pragma once

#include "kbqa/search/candidate.h"

namespace kbqa {

// Signs that a query answers a nearby, easier question. Such a query can be the best that the graph
// offers, so these lower its confidence and leave its rank alone. Each runs from 0 to 1.
enum Doubt {
  kStrayCapital,    // It leaves out a capitalised word: `Big` for `Big Business`.
  kAlteredName,     // A name runs on into other words: `Munro` in `Caroline Munro`.
  kGuessedName,     // The share of a name that the question doesn't spell.
  kEmptyName,       // A name is only function words: the film `What?`.
  kSchemaWordLeft,  // It leaves out a word that some other relation has.
  kUnwordedStep,    // No word of the question is like one of its steps.
  kDoubts,
};

using Doubts = std::array<float, kDoubts>;

Doubts find_doubts(const Question& question, const Candidate& candidate);

}  // namespace kbqa
