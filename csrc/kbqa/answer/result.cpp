#include "kbqa/answer/result.h"

#include <charconv>
#include <cmath>
#include <span>

#include "kbqa/answer/question_graph.h"
#include "kbqa/error.h"
#include "kbqa/query/diagram.h"
#include "kbqa/query/evidence.h"
#include "kbqa/query/sets.h"
#include "kbqa/query/sparql.h"

namespace kbqa {
namespace {

using Answers = google::protobuf::RepeatedPtrField<v1::Answer>;
using Mentions = google::protobuf::RepeatedPtrField<v1::Mention>;

constexpr size_t kAnswersWithEvidence = 20;
constexpr int kAlternatives = 5;
constexpr size_t kAlternativeAnswers = 3;
constexpr float kAlternativeConfidence = 0.01f;
// An alternative isn't worth keeping the answer waiting.
constexpr size_t kAlternativeWorkLimit = 50'000;

class ResultWriter {
 public:
  explicit ResultWriter(const Reading& reading)
      : reading_(reading),
        graph_(reading.question.domain.graph()),
        language_(reading.question.text.language) {}

  void answer(const Candidate& candidate, const Outcome& outcome, const ResultOptions& options,
              v1::Result& result) {
    const Query& query = candidate.query;
    result.set_total(outcome.number                     ? 1
                     : query.finish == Finish::kBetween ? outcome.relations.size()
                                                        : outcome.sets.back().size());
    Nodes shown = answers(query, outcome, options.offset, options.limit, *result.mutable_answers());
    shown.resize(std::min(shown.size(), kAnswersWithEvidence));
    for (const Triple& triple : find_evidence(graph_, query, outcome, shown)) {
      v1::Triple& out = *result.add_evidence();
      write_node(graph_, triple.subject, language_, *out.mutable_subject());
      write_item(triple.relation, *out.mutable_relation());
      write_node(graph_, triple.object, language_, *out.mutable_object());
    }
    draw_query(graph_, query, language_, *result.mutable_query_graph());
    result.set_sparql(to_sparql(graph_, query));
  }

  void alternative(const Candidate& candidate, float confidence, size_t work_limit,
                   v1::Result& result) {
    Outcome outcome;
    try {
      outcome = Executor(graph_, {}, work_limit).run(candidate.query);
    } catch (const Error&) {
      return;
    }
    if (is_blank(candidate.query, outcome)) return;
    v1::Alternative& out = *result.add_alternatives();
    out.set_confidence(confidence);
    answers(candidate.query, outcome, 0, kAlternativeAnswers, *out.mutable_answers());
    v1::Diagram diagram;
    draw_query(graph_, candidate.query, language_, diagram);
    out.set_path(diagram.text());
    out.set_sparql(to_sparql(graph_, candidate.query));
    mentions(candidate, *out.mutable_mentions());
  }

  void mentions(const Candidate& candidate, Mentions& out) const {
    const Question& question = reading_.question;
    for (const Part& part : candidate.parts) {
      if (part.anchor < 0) continue;
      const Anchor& anchor = question.anchors[part.anchor];
      const Nodes& topics = candidate.query.ops[0].nodes;
      for (NodeId node :
           part.slot == kTopicSlot ? intersection(anchor.nodes, topics) : anchor.nodes) {
        write_mention(graph_, question.text, anchor.span, node, *out.Add());
      }
    }
  }

  // A query that the search ran on a sample can turn out to have no answer.
  static bool is_blank(const Query& query, const Outcome& outcome) {
    if (query.finish == Finish::kList) return outcome.sets.back().empty();
    return !outcome.number && outcome.relations.empty();
  }

 private:
  void write_item(ItemId item, v1::Answer& out) const {
    out.set_id(graph_.schema().items[item].id);
    out.set_label(item_name(graph_, item, language_));
  }

  // Puts the nodes of a final ranking in its order.
  void order_by_rank(const Query& query, const Outcome& outcome, Nodes& nodes) const {
    const Op& last = query.ops.back();
    Executor executor(graph_);
    std::unordered_map<NodeId, double> keys;
    if (last.kind == Op::kRank) {
      for (NodeId node : nodes) keys[node] = executor.rank_key(node, last);
    } else {
      for (NodeId cvt : executor.passable(last, outcome.sets[outcome.sets.size() - 2])) {
        const double key = executor.rank_key(cvt, last.inner.back());
        for (NodeId end : executor.follow({cvt}, {last.path.second})) {
          double& best = keys.try_emplace(end, key).first->second;
          best = std::max(best, key);
        }
      }
    }
    std::ranges::stable_sort(nodes, std::greater{}, [&](NodeId node) { return keys[node]; });
  }

  // Writes one page of the answers, and returns the nodes behind it.
  Nodes answers(const Query& query, const Outcome& outcome, size_t offset, size_t limit,
                Answers& out) const {
    const Nodes& all = outcome.sets.back();
    const auto page = [&](const auto& entries) {
      const std::span rest = std::span(entries).subspan(std::min(offset, entries.size()));
      return rest.first(std::min(limit, rest.size()));
    };
    for (ItemId relation : page(outcome.relations)) write_item(relation, *out.Add());
    if (outcome.number && offset == 0 && limit > 0) {
      v1::Answer& answer = *out.Add();
      answer.set_id(query.finish != Finish::kExists ? rounded(*outcome.number)
                    : *outcome.number               ? "true"
                                                    : "false");
      answer.set_label(answer.id());
    }
    if (query.finish != Finish::kList) return best_known(graph_, all, kAnswersWithEvidence);

    const Op& last = query.ops.back();
    const bool ranked = (last.inner.empty() ? last : last.inner.back()).kind == Op::kRank;
    Nodes nodes = best_known(graph_, all, ranked ? all.size() : offset + limit);
    if (ranked) order_by_rank(query, outcome, nodes);
    const auto shown = page(nodes);
    for (NodeId node : shown) write_node(graph_, node, language_, *out.Add());
    return {shown.begin(), shown.end()};
  }

  // Adding decimals leaves noise in the last digits: 0.1 + 0.2 should print as 0.3.
  static std::string rounded(double number) {
    char text[32];
    const auto end =
        std::to_chars(text, text + sizeof text, number, std::chars_format::general, 15);
    if (number != std::floor(number)) std::from_chars(text, end.ptr, number);
    return number_text(number);
  }

  const Reading& reading_;
  const Graph& graph_;
  Language language_;
};

}  // namespace

void write_node(const Graph& graph, NodeId node, Language language, v1::Answer& out) {
  out.set_id(graph.id(node));
  out.set_label(graph.label(node, language));
}

void write_mention(const Graph& graph, const Text& text, Span span, NodeId node, v1::Mention& out) {
  const Span typed = text.typed_span(span);
  out.set_text(text.typed_text(span));
  out.set_start(typed.begin);
  out.set_end(typed.end);
  out.set_id(graph.id(node));
  out.set_label(graph.label(node, text.language));
}

Nodes best_known(const Graph& graph, Nodes nodes, size_t count) {
  count = std::min(count, nodes.size());
  std::ranges::partial_sort(nodes, nodes.begin() + count, {},
                            [&](NodeId node) { return std::pair(~graph.degree(node), node); });
  nodes.resize(count);
  return nodes;
}

void write_result(const Reading& reading, const ResultOptions& options, v1::Result& result) {
  ResultWriter writer(reading);
  result.set_status("no_match");
  bool decided = false;
  float ceiling = 1;
  for (const Verdict& verdict : judge(reading.candidates)) {
    const Candidate& candidate = reading.candidates[verdict.candidate];
    // The ranking stands, so no later reading may seem surer than an earlier one.
    const Cues cues = verdict.cues(reading.question, reading.candidates);
    const float confidence = std::min(ceiling, kbqa::confidence(cues, options.calibration));
    if (decided) {
      if (confidence < kAlternativeConfidence || result.alternatives_size() == kAlternatives) break;
      writer.alternative(candidate, confidence, kAlternativeWorkLimit, result);
      ceiling = confidence;
      continue;
    }
    if (confidence < options.min_confidence) {
      result.set_status("unsure");
      writer.alternative(candidate, confidence, kWorkLimit / 100, result);
    } else {
      const Graph& graph = reading.question.domain.graph();
      const Outcome outcome = Executor(graph, {}, kWorkLimit).run(candidate.query);
      if (ResultWriter::is_blank(candidate.query, outcome)) continue;
      result.set_status("answered");
      writer.answer(candidate, outcome, options, result);
    }
    decided = true;
    ceiling = confidence;
    result.set_confidence(confidence);
    writer.mentions(candidate, *result.mutable_mentions());
    draw_question(reading, candidate, *result.mutable_question_graph());
  }
}

}  // namespace kbqa
