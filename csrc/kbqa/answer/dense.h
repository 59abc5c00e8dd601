#pragma once

#include <istream>
#include <vector>

namespace kbqa {

// A linear layer, for the few rows of one question. BLAS would cost more to call than to run.
class Dense {
 public:
  Dense() = default;
  // Reads the weights of each input in turn, and then the bias if there is one.
  Dense(std::istream& file, size_t inputs, size_t outputs, bool bias = true);

  // [rows, outputs]. Each row starts `stride` after the last, by default the number of inputs.
  std::vector<float> operator()(const float* in, size_t rows, size_t stride = 0) const;

 private:
  size_t inputs_ = 0, outputs_ = 0;
  std::vector<float> panels_;  // [outputs / kPanel, inputs + 1, kPanel], the bias last.
};

}  // namespace kbqa
