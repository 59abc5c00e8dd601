#include "kbqa/answer/batch.h"

#include <atomic>
#include <chrono>
#include <cmath>
#include <future>

#include "kbqa/error.h"

namespace kbqa {
namespace {

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

}  // namespace

Batch::Batch(std::vector<Entry> entries, int threads)
    : entries_(std::move(entries)), threads_(threads) {
  run(
      [&](size_t i) {
        Entry& entry = entries_[i];
        entry.reading = std::make_unique<Reading>(*entry.domain, entry.typed, entry.missing);
      },
      &Entry::link_ms);
}

void Batch::run(const std::function<void(size_t)>& work, double Entry::* timer) {
  std::atomic<size_t> next = 0;
  const auto drain = [&] {
    for (size_t i; (i = next++) < size();) {
      Entry& entry = entries_[i];
      if (!entry.error.empty()) continue;
      const auto start = Clock::now();
      try {
        work(i);
      } catch (const Error& error) {
        entry.error = error.what();
        entry.reading.reset();
      }
      if (timer) entry.*timer += milliseconds_since(start);
    }
  };
  std::vector<std::future<void>> others;
  for (int i = 1; i < threads_; ++i) others.push_back(std::async(std::launch::async, drain));
  drain();
  for (std::future<void>& other : others) other.get();
}

void Batch::for_each(const std::function<void(size_t, Reading&)>& work, double Entry::* timer) {
  run([&](size_t i) { work(i, *entries_[i].reading); }, timer);
}

size_t Batch::token_count() const {
  size_t most = 2;
  for (const Entry& entry : entries_) {
    if (entry.reading) most = std::max(most, entry.reading->question.token_count());
  }
  return most;
}

Heads Batch::heads_of(Heads all, size_t question) const {
  return {all.vectors + question * kItemSlots * kVariants * kVectorWidth,
          all.weights + question * kSlots * kFeatures,
          all.tokens + question * token_count() * kSlots * kChannels, all.vector_emphasis,
          all.word_emphasis};
}

void Batch::set_heads(Heads all) {
  for (size_t i = 0; i < size(); ++i) {
    if (entries_[i].reading) entries_[i].reading->set_heads(heads_of(all, i));
  }
}

void Batch::set_heads(const FastHeads& heads) {
  for_each([&](size_t, Reading& reading) { heads.read(reading); }, &Entry::search_ms);
}

void Batch::search(const SearchOptions& options) {
  for_each(
      [&](size_t, Reading& reading) {
        reading.candidates = reading.search(options);
        if (reading.candidates.empty()) return;
        // Emphasis orders the candidates, but must not lift them all against "no answer".
        const Candidate& best = reading.candidates[0];
        const float lift = best.score - reading.scorer->plain_score(best);
        for (Candidate& candidate : reading.candidates) candidate.score -= lift;
      },
      &Entry::search_ms);
}

std::vector<Batch::Row> Batch::rows() {
  std::vector<Row> rows;
  for (size_t i = 0; i < size(); ++i) {
    if (!entries_[i].reading) continue;
    for (Candidate& candidate : entries_[i].reading->candidates) rows.push_back({i, &candidate});
  }
  return rows;
}

std::vector<Batch::Row> Batch::close_rows(size_t top, float margin) {
  std::vector<Row> rows;
  for (size_t i = 0; i < size(); ++i) {
    if (!entries_[i].reading) continue;
    std::vector<Candidate>& candidates = entries_[i].reading->candidates;
    std::vector<Verdict> verdicts = judge(candidates);
    const float least = verdicts.empty() ? 0 : verdicts[0].own - margin;
    std::erase_if(verdicts, [&](const Verdict& verdict) { return verdict.own < least; });
    for (size_t v = 0; verdicts.size() > 1 && v < std::min(top, verdicts.size()); ++v) {
      rows.push_back({i, &candidates[verdicts[v].candidate]});
      // It stands for all that give its answer from here on.
      Candidate& best = *rows.back().candidate;
      for (Candidate& other : candidates) {
        if (other.answer_hash == best.answer_hash) other.score = -1e4f;
      }
      best.score = verdicts[v].own;
    }
  }
  return rows;
}

void Batch::reorder(const std::vector<Row>& rows, const float* scores) {
  for (size_t first = 0, end = 0; first < rows.size(); first = end) {
    double before = 0, after = 0;
    const double top = rows[first].candidate->score;
    for (; end < rows.size() && rows[end].question == rows[first].question; ++end) {
      float& score = rows[end].candidate->score;
      before += std::exp(score - top);
      score += scores[end] - scores[first];
      after += std::exp(score - top);
    }
    for (size_t i = first; i < end; ++i) rows[i].candidate->score += std::log(before / after);
  }
}

void Batch::write(size_t question, const ResultOptions& options,
                  const std::map<std::string, double>& shared_ms, v1::Result& result) const {
  const Entry& entry = entries_[question];
  const auto start = Clock::now();
  const auto fail = [&](const std::string& message) {
    result.Clear();
    result.set_status("error");
    result.set_message(message);
  };
  try {
    entry.reading ? write_result(*entry.reading, options, result) : fail(entry.error);
  } catch (const Error& error) {
    fail(error.what());
  }
  result.set_question(entry.typed);
  auto& timings = *result.mutable_timings_ms();
  for (const auto& [stage, ms] : shared_ms) timings[stage] = ms / size();
  timings["link"] = entry.link_ms;
  timings["search"] = entry.search_ms;
  timings["execute"] = milliseconds_since(start);
}

}  // namespace kbqa
