#pragma once

#include "kbqa/answer/ranking.h"
#include "kbqa/answer/reading.h"
#include "kbqa/v1/result.pb.h"

namespace kbqa {

// The most edges that one question's exact execution may read: about a second's work.
inline constexpr size_t kWorkLimit = 100'000'000;

struct ResultOptions {
  Calibration calibration{};
  float min_confidence = 0;
  size_t limit = 100, offset = 0;
};

// Runs the best candidate exactly, and fills in all of the result but the question and the times.
void write_result(const Reading& reading, const ResultOptions& options, v1::Result& result);

void write_node(const Graph& graph, NodeId node, Language language, v1::Answer& out);
void write_mention(const Graph& graph, const Text& text, Span span, NodeId node, v1::Mention& out);

// The `count` best known of `nodes`, in that order.
Nodes best_known(const Graph& graph, Nodes nodes, size_t count);

}  // namespace kbqa
