#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "arrays.h"
#include "kbqa/answer/browse.h"
#include "kbqa/answer/matcher_inputs.h"
#include "kbqa/query/steps.h"

namespace py = pybind11;
using namespace py::literals;
using namespace kbqa;

namespace {

using Unlocked = py::call_guard<py::gil_scoped_release>;
using Pairs = std::vector<std::pair<std::string, std::string>>;

template <class Make>
py::bytes serialized(Make make) {
  std::string bytes;
  {
    py::gil_scoped_release unlocked;
    bytes = make().SerializeAsString();
  }
  return bytes;
}

void bind_layout(py::module_ module) {
  const std::pair<const char*, size_t> sizes[] = {{"SLOTS", kSlots},
                                                  {"ITEM_SLOTS", kItemSlots},
                                                  {"SHAPE_SLOT", kShapeSlot},
                                                  {"VARIANTS", kVariants},
                                                  {"VECTOR_WIDTH", kVectorWidth},
                                                  {"CHANNELS", kChannels},
                                                  {"FEATURES", kFeatures},
                                                  {"FLAG_VALUES", kFlagValues},
                                                  {"PART_WIDTH", kPartWidth},
                                                  {"WORD_FEATURES", kWordFeatures},
                                                  {"PLACES", kPlaces},
                                                  {"STEPS", kMaxSteps},
                                                  {"DOUBTS", kDoubts}};
  for (const auto& [name, size] : sizes) module.attr(name) = size;
  module.attr("SHAPES") = kShapeNames;
}

void bind_domain(py::module_ module) {
  py::class_<Lexicon, std::shared_ptr<Lexicon>>(module, "Lexicon")
      .def(py::init<std::string>())
      .def_property_readonly("width", &Lexicon::width)
      .def("tokenize",
           [](const Lexicon& self, const std::string& text) { return self.tokenize(fold(text)); });

  py::class_<FastHeads>(module, "FastHeads")
      .def(py::init<std::string>())
      .def("project", [](const FastHeads& self, const Array<float>& sentences) {
        const size_t items = sentences.shape(0);
        check_size(sentences, items * self.sentence_width());
        return Array<float>({items, kVectorWidth}, self.project(sentences.data(), items).data());
      });

  py::class_<Domain, std::shared_ptr<Domain>>(module, "Domain")
      .def(py::init([](std::shared_ptr<Graph> graph, std::shared_ptr<Lexicon> lexicon,
                       const Array<float>& vectors, Pairs entities, Pairs relations) {
             check_size(vectors, graph->schema().items.size() * kVectorWidth);
             py::gil_scoped_release unlocked;
             return std::make_shared<Domain>(
                 graph, lexicon, std::vector(vectors.data(), vectors.data() + vectors.size()),
                 Corrections{std::move(entities), std::move(relations)});
           }),
           "graph"_a, "lexicon"_a, "vectors"_a, "entities"_a = Pairs{}, "relations"_a = Pairs{})
      .def("link",
           [](const Domain& self, const std::string& text) {
             return serialized([&] { return find_links(self, text); });
           })
      .def("expand", [](const Domain& self, const std::string& entity, size_t limit) {
        return serialized([&] { return find_neighbourhood(self.graph(), entity, limit); });
      });
}

py::dict token_inputs(const Batch& batch) {
  const size_t length = batch.token_count();
  auto ids = zeros<int32_t>({batch.size(), length}), flags = zeros<int32_t>({batch.size(), length});
  auto mask = zeros<int32_t>({batch.size(), length});
  for (size_t i = 0; i < batch.size(); ++i) {
    const Reading* reading = batch[i].reading.get();
    if (reading) reading->question.write_tokens(ids.mutable_data(i), flags.mutable_data(i));
    std::fill_n(mask.mutable_data(i), reading ? reading->question.token_count() : 1, 1);
  }
  return py::dict("ids"_a = ids, "flags"_a = flags, "mask"_a = mask);
}

py::dict graph_inputs(const Rows& self) {
  const size_t count = self.rows.size();
  size_t length = 1;
  for (const Batch::Row& row : self.rows) length = std::max(length, row.candidate->parts.size());
  auto parts = zeros<float>({count, length, kPartWidth});
  auto slots = zeros<int32_t>({count, length}), parents = zeros<int32_t>({count, length});
  {
    py::gil_scoped_release unlocked;
    for (size_t i = 0; i < count; ++i) {
      write_parts(*self.batch[self.rows[i].question].reading, *self.rows[i].candidate,
                  parts.mutable_data(i), slots.mutable_data(i), parents.mutable_data(i));
    }
  }
  return py::dict("parts"_a = parts, "slots"_a = slots, "parents"_a = parents);
}

py::dict pair_inputs(const Rows& self) {
  std::vector<std::vector<int32_t>> texts;
  size_t length = 1;
  {
    py::gil_scoped_release unlocked;
    for (const Batch::Row& row : self.rows) {
      texts.push_back(pair_tokens(self.batch[row.question].reading->question, *row.candidate));
      length = std::max(length, texts.back().size());
    }
  }
  auto ids = zeros<int32_t>({texts.size(), length}), mask = zeros<int32_t>({texts.size(), length});
  for (size_t i = 0; i < texts.size(); ++i) {
    std::ranges::copy(texts[i], ids.mutable_data(i));
    std::fill_n(mask.mutable_data(i), texts[i].size(), 1);
  }
  return py::dict("ids"_a = ids, "mask"_a = mask);
}

py::list results(const Batch& batch, Calibration calibration, float min_confidence, size_t limit,
                 size_t offset, const std::map<std::string, double>& shared_ms) {
  std::vector<std::string> encoded;
  {
    py::gil_scoped_release unlocked;
    google::protobuf::Arena arena;
    for (size_t i = 0; i < batch.size(); ++i) {
      v1::Result& result = *v1::Result::default_instance().New(&arena);
      batch.write(i, {calibration, min_confidence, limit, offset}, shared_ms, result);
      encoded.push_back(result.SerializeAsString());
    }
  }
  py::list list;
  for (const std::string& bytes : encoded) list.append(py::bytes(bytes));
  return list;
}

void bind_batch(py::module_ module) {
  using Row = Batch::Row;
  py::class_<Rows>(module, "Rows")
      .def("__len__", [](const Rows& self) { return self.rows.size(); })
      .def("questions",
           [](const Rows& self) { return self.column<int64_t>([](Row r) { return r.question; }); })
      .def("graph_inputs", graph_inputs)
      .def("pair_inputs", pair_inputs)
      .def("add_scores",
           [](Rows& self, const Array<float>& scores) {
             check_size(scores, self.rows.size());
             const float* score = scores.data();
             for (Row row : self.rows) row.candidate->score += *score++;
           })
      .def("reorder", [](Rows& self, const Array<float>& scores) {
        check_size(scores, self.rows.size());
        Batch::reorder(self.rows, scores.data());
      });

  py::class_<Batch>(module, "Batch", py::release_gil_before_calling_cpp_dtor())
      .def(py::init([](std::shared_ptr<Domain> domain, std::vector<std::string> questions) {
        py::gil_scoped_release unlocked;
        std::vector<Batch::Entry> entries;
        for (std::string& question : questions) entries.push_back({std::move(question), domain});
        return std::make_unique<Batch>(std::move(entries));
      }))
      .def("token_inputs", token_inputs)
      .def(
          "set_heads",
          [](Batch& self, const Array<float>& vectors, const Array<float>& weights,
             const Array<float>& tokens, std::pair<float, float> emphasis) {
            Heads heads = as_heads(self, vectors, weights, tokens);
            std::tie(heads.vector_emphasis, heads.word_emphasis) = emphasis;
            py::gil_scoped_release unlocked;
            self.set_heads(heads);
          },
          "vectors"_a, "weights"_a, "tokens"_a, "emphasis"_a = std::pair(1.f, 1.f))
      .def("set_fast_heads", py::overload_cast<const FastHeads&>(&Batch::set_heads), Unlocked())
      .def(
          "search",
          [](Batch& self, const std::string& mode) {
            self.search(mode == "fast"       ? kFastSearch
                        : mode == "thorough" ? kThoroughSearch
                                             : SearchOptions{});
          },
          "mode"_a = "balanced", Unlocked())
      .def(
          "rows", [](Batch& self) { return Rows{self, self.rows()}; }, py::keep_alive<0, 1>())
      .def(
          "close_rows",
          [](Batch& self, size_t top, float margin) {
            return Rows{self, self.close_rows(top, margin)};
          },
          py::keep_alive<0, 1>())
      .def("results", results);
}

// Chains as lists of edges, each with how many nodes it reaches.
auto expand_many(const Graph& graph, const std::vector<std::string>& entities, int depth) {
  std::vector<std::vector<std::pair<std::vector<Edge>, size_t>>> all(entities.size());
  for (size_t i = 0; i < entities.size(); ++i) {
    const std::optional<NodeId> node = graph.find(entities[i]);
    if (!node) continue;
    for (const Chain& chain : expand(graph, *node, depth)) {
      auto& [edges, size] = all[i].emplace_back(std::vector<Edge>{}, chain.ends.size());
      for (Path step : chain.steps) {
        edges.push_back(step.first);
        if (step.through_cvt()) edges.push_back(step.second);
      }
    }
  }
  return all;
}

}  // namespace

void bind_search(py::module_ module) {
  bind_layout(module);
  bind_domain(module);
  bind_batch(module);
  module.def("expand_many", expand_many, "graph"_a, "entities"_a, "depth"_a = 2, Unlocked());
}
