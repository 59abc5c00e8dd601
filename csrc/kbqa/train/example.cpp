#include "kbqa/train/example.h"

#include <bit>
#include <charconv>
#include <cmath>

#include "kbqa/error.h"
#include "kbqa/query/diagram.h"
#include "kbqa/query/sets.h"
#include "kbqa/query/sparql.h"

namespace kbqa {
namespace {

constexpr size_t kPositives = 4, kNegatives = 12, kBorrowedNegatives = 4;
// A topic with fewer kinds of fact than this offers too few wrong turns to learn from.
constexpr size_t kFewEdges = 8;
// Where no query gives exactly the answers, as on an incomplete graph, the closest will do.
constexpr float kLeastF1 = 0.5f, kLeastHintedQuality = 0.75f, kTolerance = 0.02f;
constexpr size_t kGradingWorkLimit = 400'000;
// It looks further behind the best than asking does, to find enough wrong queries. So it must for
// `fast` mode too: on a dense graph, a narrow search misses the rivals that asking meets.
const SearchOptions kMining{
    .width = 8, .moves = 4000, .candidates = 40, .margin = 11, .gate = -5.5f};
constexpr Shapes kCounts = bit(kTwoConditions) | bit(kTwoRanks);

// Labels compare folded, and numbers to six digits.
size_t key(std::string_view label) {
  std::string text = fold(label);
  double number;
  const char* end = text.data() + text.size();
  if (const auto read = std::from_chars(text.data(), end, number);
      read.ptr == end && read.ec == std::errc{}) {
    text.resize(32);
    const auto format = std::chars_format::general;
    text.resize(std::to_chars(&text[0], &text[31], number, format, 6).ptr - text.data());
  }
  return std::hash<std::string>{}(text);
}

void add_relations(const Op& op, std::vector<ItemId>& relations) {
  for (Edge edge : {op.path.first, op.path.second}) {
    if (edge != kNone) relations.push_back(relation_of(edge));
  }
  for (const Op& inner : op.inner) add_relations(inner, relations);
}

bool same_query(const Candidate& a, const Candidate& b) {
  return a.shapes == b.shapes && a.query.avoid_topic == b.query.avoid_topic &&
         std::ranges::equal(a.parts, b.parts, [](const Part& x, const Part& y) {
           return x.slot == y.slot && x.anchor == y.anchor &&
                  std::ranges::equal(x.items, y.items) &&
                  std::ranges::equal(x.variants, y.variants) &&
                  (x.slot == kCoverageSlot || x.features == y.features);
         });
}

float score_of(const Candidate& candidate) { return candidate.score; }

}  // namespace

Example::Example(std::shared_ptr<const Domain> domain, std::string question,
                 const std::vector<std::string>& answers)
    : domain(std::move(domain)), question(std::move(question)) {
  for (const std::string& answer : answers) answers_.push_back(key(answer));
  std::ranges::sort(answers_);
  answers_.erase(std::unique(answers_.begin(), answers_.end()), answers_.end());
}

void Example::hint(Shapes shapes, std::vector<ItemId> relations) {
  shapes_ = shapes;
  relations_ = std::move(relations);
  make_set(relations_);
}

std::shared_ptr<Example> Example::without_topic() const {
  if (positives_.empty() || positives_[0].query.ops[0].nodes.empty()) return nullptr;
  auto copy = std::make_shared<Example>(domain, question, std::vector<std::string>{});
  const Question read(*domain, question);
  const Span span = read.anchors[positives_[0].parts[0].anchor].span;
  // A namesake would be a fair answer, so those go too.
  for (const Anchor& other : read.anchors) {
    if (other.span == span && !other.features[anchor::kInexactWhereExact]) {
      copy->missing.insert(copy->missing.end(), other.nodes.begin(), other.nodes.end());
    }
  }
  make_set(copy->missing);
  return copy;
}

float Example::f1(std::vector<size_t> keys, float* precision) const {
  std::ranges::sort(keys);
  keys.erase(std::unique(keys.begin(), keys.end()), keys.end());
  const float shared = std::ranges::count_if(
      keys, [&](size_t each) { return std::ranges::binary_search(answers_, each); });
  if (precision) *precision = shared / keys.size();
  return 2 * shared / (keys.size() + answers_.size());
}

float Example::f1(const Question& question, const Nodes& nodes, float* precision) {
  if (nodes.empty() || nodes.size() > 8 * answers_.size() + 8) return 0;
  const Graph& graph = domain->graph();
  std::vector<size_t> keys;
  for (NodeId node : nodes) {
    const auto [entry, added] = keys_.try_emplace(node);
    if (added) entry->second = key(graph.label(node, question.text.language));
    keys.push_back(entry->second);
  }
  return f1(std::move(keys), precision);
}

float Example::f1(const Question& question, const Candidate& candidate) {
  const Graph& graph = domain->graph();
  const Query& query = candidate.query;
  float precision = 0;
  const float seen = query.finish == Finish::kList ? f1(question, candidate.nodes, &precision) : 0;
  Outcome outcome{{}, candidate.number, candidate.relations};
  const Shapes selective = bit(kRank) | bit(kRankCount) | bit(kCompare) | bit(kLacks);
  if (candidate.sampled && (precision > 0.5f || candidate.number || candidate.shapes & selective)) {
    try {
      outcome = Executor(graph, {}, kGradingWorkLimit / (precision > 0.5f ? 1 : 20)).run(query);
    } catch (const Error&) {
      return 0;
    }
    if (query.finish == Finish::kList) return f1(question, outcome.sets.back());
  }
  if (query.finish == Finish::kList) return seen;
  std::vector<size_t> keys;
  for (ItemId item : outcome.relations) {
    keys.push_back(key(item_name(graph, item, question.text.language)));
  }
  if (outcome.number) {
    const char* yes_or_no = *outcome.number ? "true" : "false";
    keys.push_back(key(query.finish == Finish::kExists ? yes_or_no : number_text(*outcome.number)));
  }
  return f1(std::move(keys));
}

float Example::quality(const Candidate& candidate) const {
  if (!shapes_) return candidate.f1 < kLeastF1 ? 0 : candidate.f1;
  std::vector<ItemId> used = candidate.relations;
  for (const Op& op : candidate.query.ops) add_relations(op, used);
  add_relations({.path = candidate.query.summed}, used);
  std::erase(used, domain->schema().type_relation);
  make_set(used);
  // Which relation picks out "everything with a price" is a matter of taste.
  const size_t extra = difference(used, relations_).size();
  const size_t others = (candidate.shapes & bit(kEdgeStart) && extra ? extra - 1 : extra) +
                        difference(relations_, used).size();
  const float quality = candidate.f1 - 0.1f * others * (candidate.number ? 2 : 1) -
                        0.05f * std::popcount((candidate.shapes ^ *shapes_) & ~kCounts);
  return quality < kLeastHintedQuality ? 0 : quality;
}

void Example::grade(const Question& question, std::vector<Candidate>& candidates) {
  if (!question.anchors.empty()) reach = std::max(reach, Reach::kNoAnswerNear);
  for (Candidate& candidate : candidates) {
    candidate.f1 = answers_.empty() ? 0 : f1(question, candidate);
    best_ = std::max(best_, quality(candidate));
    if (candidate.f1 > 0) reach = std::max(reach, Reach::kPartly);
  }
  if (best_ > 0) reach = Reach::kReached;
  for (Candidate& candidate : candidates) {
    candidate.right = best_ > 0 && quality(candidate) > best_ - kTolerance;
  }
}

void Example::remember(const std::vector<Candidate>& candidates) {
  std::erase_if(positives_, [&](const Candidate& c) { return quality(c) <= best_ - kTolerance; });
  size_t taken = 0;
  for (const Candidate& candidate : candidates) {
    const auto same = [&](const Candidate& known) { return same_query(known, candidate); };
    if (!candidate.right || ++taken > kPositives || std::ranges::any_of(positives_, same)) continue;
    positives_.push_back(candidate);
    positives_.back().nodes.resize(std::min<size_t>(candidate.nodes.size(), 1));
    positives_.back().nodes.shrink_to_fit();
  }
  keep_best(positives_, kPositives, score_of);
}

void Example::search_widely(Reading& reading, float gate) {
  SearchOptions wide{.starts = 16,
                     .width = 24,
                     .values = 12,
                     .moves = SIZE_MAX,
                     .candidates = 3000,
                     .margin = INFINITY,
                     .gate = gate,
                     .relations = relations_};
  if (shapes_) wide.shapes = *shapes_ | kCounts | bit(kStep1);
  std::vector<Candidate> found = reading.search(wide);
  grade(reading.question, found);
  remember(found);
}

std::vector<Candidate> Example::borrow_negatives(Reading& reading) {
  if (shapes_ || positives_.empty() || positives_[0].query.ops[0].nodes.empty()) return {};
  std::vector<EdgeCount> edges;
  domain->graph().edges(positives_[0].query.ops[0].nodes[0], edges);
  if (edges.size() >= kFewEdges) return {};
  SearchOptions options{.starts = 3, .width = 8, .candidates = 16, .margin = 11};
  options.lend = std::hash<std::string>{}(question) + loans_++;
  for (const Candidate& known : positives_) {
    for (const Op& op : known.query.ops) add_relations(op, options.relations);
  }
  make_set(options.relations);
  std::vector<Candidate> found = reading.search(options);
  std::erase_if(found, [&](const Candidate& candidate) {
    return !candidate.borrowed || f1(reading.question, candidate.nodes) > 0;
  });
  keep_best(found, kBorrowedNegatives, score_of);
  return found;
}

void Example::mine(Reading& reading) {
  for (Candidate& known : positives_) known.score = reading.scorer->score(known);
  std::vector<Candidate> found = reading.search(kMining);
  grade(reading.question, found);
  remember(found);
  if (!answers_.empty() && best_ < 1 && wide_searches_ < 2) {
    search_widely(reading, wide_searches_++ ? -INFINITY : -9);
  }
  std::erase_if(found, [](const Candidate& candidate) { return candidate.right; });
  if (found.size() > kNegatives) found.erase(found.begin() + kNegatives, found.end());
  reading.candidates = positives_;
  std::ranges::move(found, std::back_inserter(reading.candidates));
  std::ranges::move(borrow_negatives(reading), std::back_inserter(reading.candidates));
  keys_ = {};
}

}  // namespace kbqa
