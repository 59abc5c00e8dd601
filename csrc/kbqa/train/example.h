#pragma once

#include <memory>
#include <mutex>
#include <string>

#include "kbqa/answer/reading.h"

namespace kbqa {

// How close a pair came to being learnt from, the worst first.
enum class Reach : uint8_t { kNothingLinked, kNoAnswerNear, kPartly, kReached };

// A question with its answers, and the queries found so far that give them. Searching again with
// better heads finds harder negatives, and adds likelier positives to the accidental ones.
class Example {
 public:
  // With no answers, the graph can't answer the question.
  Example(std::shared_ptr<const Domain> domain, std::string question,
          const std::vector<std::string>& answers);

  // Generated questions come with the forms and the relations of their query.
  void hint(Shapes shapes, std::vector<ItemId> relations);
  // The same question on a graph without its topic, or null if no query for it is known yet.
  std::shared_ptr<Example> without_topic() const;

  // Sets the reading's candidates to the likeliest right queries and the likeliest others.
  void mine(Reading& reading);
  // Looks for right queries far beyond the usual beam.
  void search_widely(Reading& reading, float gate);
  // Sets each candidate's `f1` and `right`.
  void grade(const Question& question, std::vector<Candidate>& candidates);

  bool answerable() const { return !answers_.empty(); }

  const std::shared_ptr<const Domain> domain;
  const std::string question;
  std::mutex mutex;  // An example that is repeated in an epoch can be in one batch twice.
  Nodes missing;
  Reach reach = Reach::kNothingLinked;

 private:
  float f1(const Question& question, const Candidate& candidate);
  float f1(const Question& question, const Nodes& nodes, float* precision = nullptr);
  float f1(std::vector<size_t> keys, float* precision = nullptr) const;
  float quality(const Candidate& candidate) const;
  void remember(const std::vector<Candidate>& candidates);
  std::vector<Candidate> borrow_negatives(Reading& reading);

  std::vector<size_t> answers_;  // Hashes of their comparable forms, sorted.
  std::unordered_map<NodeId, size_t> keys_;
  std::optional<Shapes> shapes_;
  std::vector<ItemId> relations_;
  std::vector<Candidate> positives_;
  float best_ = 0;
  int wide_searches_ = 0;
  uint32_t loans_ = 0;
};

}  // namespace kbqa
