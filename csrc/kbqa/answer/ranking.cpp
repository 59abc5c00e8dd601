#include "kbqa/answer/ranking.h"

#include <cmath>
#include <numeric>

namespace kbqa {
namespace {

float log_add(float a, float b) { return std::max(a, b) + std::log1p(std::exp(-std::abs(a - b))); }

}  // namespace

Cues Verdict::cues(const Question& question, const std::vector<Candidate>& candidates) const {
  Cues cues{own, -rivals, 1};
  std::ranges::transform(find_doubts(question, candidates[candidate]), &cues[3], std::negate{});
  return cues;
}

float confidence(const Cues& cues, const Calibration& calibration) {
  const float logit = std::inner_product(cues.begin(), cues.end(), calibration.begin(), 0.f);
  // Further digits mean nothing, and the last would show how long the batch's padding was.
  return std::round(1e4f / (1 + std::exp(-logit))) / 1e4f;
}

std::vector<Verdict> judge(const std::vector<Candidate>& candidates) {
  std::vector<Verdict> verdicts;
  for (size_t i = 0; i < candidates.size(); ++i) {
    const auto same = std::ranges::find(verdicts, candidates[i].answer_hash, [&](const Verdict& v) {
      return candidates[v.candidate].answer_hash;
    });
    if (same == verdicts.end()) {
      verdicts.push_back({i, candidates[i].score, 0});
      continue;
    }
    same->own = log_add(same->own, candidates[i].score);
    if (candidates[i].score > candidates[same->candidate].score) same->candidate = i;
  }
  for (Verdict& verdict : verdicts) {
    for (const Verdict& other : verdicts) {
      // Another query that comes to the same number is no support, but no rival either.
      const Candidate &ours = candidates[verdict.candidate], &theirs = candidates[other.candidate];
      const bool agrees = ours.number && ours.number == theirs.number && !theirs.sampled &&
                          ours.query.finish == theirs.query.finish;
      if (&other != &verdict && !agrees) verdict.rivals = log_add(verdict.rivals, other.own);
    }
  }
  std::ranges::stable_sort(verdicts, std::greater{}, &Verdict::own);
  return verdicts;
}

}  // namespace kbqa
