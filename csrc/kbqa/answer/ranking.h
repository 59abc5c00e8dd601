#pragma once

#include "kbqa/answer/doubts.h"

namespace kbqa {

// What a confidence is made from: an answer's log odds, minus its rivals', 1, and minus each doubt.
using Cues = std::array<float, 3 + kDoubts>;
// A weight for each cue. Their sum is the log odds that the answer is right.
using Calibration = Cues;

// One answer, however many candidates give it.
struct Verdict {
  size_t candidate;  // The best of them.
  // Logs of summed odds. A score is the log odds against "the graph can't answer this", so that
  // counts among the rivals as 0.
  float own, rivals;

  Cues cues(const Question& question, const std::vector<Candidate>& candidates) const;
};

float confidence(const Cues& cues, const Calibration& calibration);

// The best first.
std::vector<Verdict> judge(const std::vector<Candidate>& candidates);

}  // namespace kbqa
