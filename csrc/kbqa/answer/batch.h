#pragma once

#include <functional>
#include <map>
#include <memory>

#include "kbqa/answer/fast_heads.h"
#include "kbqa/answer/result.h"

namespace kbqa {

// Takes questions through the stages together, between the calls to the networks. A question that
// fails in a stage gets an error of its own, and the rest go on.
class Batch {
 public:
  struct Entry {
    std::string typed;
    std::shared_ptr<const Domain> domain;
    Nodes missing;
    std::unique_ptr<Reading> reading;  // Null after an error.
    std::string error;
    double link_ms = 0, search_ms = 0;
  };
  // One candidate of one question: a row of a matcher's input.
  struct Row {
    size_t question;
    Candidate* candidate;
  };

  // Links the questions.
  explicit Batch(std::vector<Entry> entries, int threads = 1);

  size_t size() const { return entries_.size(); }
  const Entry& operator[](size_t question) const { return entries_[question]; }
  size_t token_count() const;

  // Calls `work` for each question that has no error yet, and adds its time to `timer`.
  void for_each(const std::function<void(size_t, Reading&)>& work, double Entry::* timer = nullptr);

  // Heads for the whole batch, each padded to token_count(), cut down to one question's.
  Heads heads_of(Heads all, size_t question) const;
  void set_heads(Heads all);
  void set_heads(const FastHeads& heads);
  void search(const SearchOptions& options);

  std::vector<Row> rows();
  // The best candidate of each of the `top` answers, where the first leads by less than `margin`.
  std::vector<Row> close_rows(size_t top, float margin);
  // Adds a matcher's scores to some rows, such that each question's rows keep their total odds.
  static void reorder(const std::vector<Row>& rows, const float* scores);

  // `shared_ms` has the times of the stages that ran on the whole batch.
  void write(size_t question, const ResultOptions& options,
             const std::map<std::string, double>& shared_ms, v1::Result& result) const;

 private:
  void run(const std::function<void(size_t)>& work, double Entry::* timer);

  std::vector<Entry> entries_;
  int threads_;
};

}  // namespace kbqa
