#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include "arrays.h"
#include "kbqa/train/example.h"

namespace py = pybind11;
using namespace py::literals;
using namespace kbqa;

namespace {

using Examples = std::vector<std::shared_ptr<Example>>;
using Unlocked = py::call_guard<py::gil_scoped_release>;
using Row = Batch::Row;

std::unique_ptr<Batch> read_examples(const Examples& examples, int threads) {
  std::vector<Batch::Entry> entries;
  for (const auto& each : examples)
    entries.push_back({each->question, each->domain, each->missing});
  return std::make_unique<Batch>(std::move(entries), threads);
}

// Binds one of Example's methods for a whole batch.
template <class Work>
auto for_batch(Work work) {
  return [work](Batch& batch, const Examples& examples) {
    batch.for_each([&](size_t i, Reading& reading) {
      const std::lock_guard lock(examples.at(i)->mutex);
      work(*examples[i], reading);
    });
  };
}

// Each word's description, and the position of its first token. That is 0 for padding.
py::tuple word_inputs(Batch& batch, size_t width) {
  const size_t length = batch.token_count(), size = width + kWordFeatures;
  auto words = zeros<float>({batch.size(), length, size});
  auto positions = zeros<int64_t>({batch.size(), length});
  batch.for_each([&](size_t i, Reading& reading) {
    describe_words(reading.question, words.mutable_data(i), size);
    for (size_t w = 0; w < reading.question.word_count(); ++w) {
      positions.mutable_at(i, w) = reading.question.position(w);
    }
  });
  return py::make_tuple(words, positions);
}

py::dict columns(const Rows& rows) {
  return py::dict("score"_a = rows.column<float>([](Row r) { return r.candidate->score; }),
                  "f1"_a = rows.column<float>([](Row r) { return r.candidate->f1; }),
                  "right"_a = rows.column<bool>([](Row r) { return r.candidate->right; }),
                  "shapes"_a = rows.column<int64_t>([](Row r) { return r.candidate->shapes; }));
}

py::tuple gradient(const Rows& rows, const Array<float>& slopes) {
  check_size(slopes, rows.rows.size());
  Batch& batch = rows.batch;
  auto vectors = zeros<float>({batch.size(), kItemSlots, kVariants, kVectorWidth});
  auto weights = zeros<float>({batch.size(), kSlots, kFeatures});
  auto tokens = zeros<float>({batch.size(), batch.token_count(), kSlots, kChannels});
  const Heads all = as_heads(batch, vectors, weights, tokens);
  batch.for_each([&](size_t i, Reading& reading) {
    const Heads own = batch.heads_of(all, i);
    for (const Row& row : std::ranges::equal_range(rows.rows, i, {}, &Row::question)) {
      reading.scorer->add_gradient(*row.candidate, slopes.data()[&row - rows.rows.data()], own);
    }
  });
  return py::make_tuple(vectors, weights, tokens);
}

// For each question: its best answer's F1 and cues, and the best F1 of any candidate.
py::tuple verdicts(Batch& batch) {
  auto chosen = zeros<float>({batch.size()}), best = zeros<float>({batch.size()});
  auto cues = zeros<float>({batch.size(), Cues{}.size()});
  batch.for_each([&](size_t i, Reading& reading) {
    const std::vector<Candidate>& candidates = reading.candidates;
    if (candidates.empty()) return;
    const Verdict first = judge(candidates)[0];
    chosen.mutable_at(i) = candidates[first.candidate].f1;
    std::ranges::copy(first.cues(reading.question, candidates), cues.mutable_data(i));
    best.mutable_at(i) = std::ranges::max_element(candidates, {}, &Candidate::f1)->f1;
  });
  return py::make_tuple(chosen, cues, best);
}

void hint(Example& example, Shapes shapes, const std::vector<std::string>& relations) {
  std::vector<ItemId> items;
  for (const std::string& relation : relations) {
    for (ItemId item : find_items(example.domain->schema(), relation)) items.push_back(item);
  }
  example.hint(shapes, std::move(items));
}

}  // namespace

void bind_train(py::module_ module) {
  py::class_<Example, std::shared_ptr<Example>>(module, "Example")
      .def(py::init<std::shared_ptr<Domain>, std::string, std::vector<std::string>>())
      .def_readonly("question", &Example::question)
      .def_property_readonly("reach", [](const Example& self) { return int(self.reach); })
      .def_property_readonly("answerable", &Example::answerable)
      .def_property_readonly("lacks_topic",
                             [](const Example& self) { return !self.missing.empty(); })
      .def("hint", hint)
      .def("without_topic", &Example::without_topic);
  module.def("read", read_examples, Unlocked());
  module.def("mine", for_batch([](Example& e, Reading& r) { e.mine(r); }), Unlocked());
  module.def("grade", for_batch([](Example& e, Reading& r) { e.grade(r.question, r.candidates); }),
             Unlocked());
  module.def("search_widely",
             for_batch([](Example& e, Reading& r) { e.search_widely(r, -INFINITY); }), Unlocked());
  module.def("word_inputs", word_inputs);
  module.def("columns", columns);
  module.def("gradient", gradient);
  module.def("verdicts", verdicts);
}
