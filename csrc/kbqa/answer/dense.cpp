#include "kbqa/answer/dense.h"

#include <algorithm>

#include "kbqa/simd.h"

namespace kbqa {
namespace {

// Six rows of this many outputs keep their sums in AVX2's registers.
constexpr size_t kPanel = 2 * kLanes;

struct Product {
  const float *panel, *in;
  size_t inputs, stride;
  float* out;
  size_t outputs, kept;  // In a whole row, and from this panel.

  // Takes rows off the front, kRows at a time.
  template <size_t kRows>
  [[gnu::always_inline]] void take(size_t& rows) {
    const Lanes* weights = reinterpret_cast<const Lanes*>(panel);
    for (; rows >= kRows; rows -= kRows, in += kRows * stride) {
      Lanes low[kRows] = {}, high[kRows] = {};
      for (size_t i = 0; i < inputs; ++i) {
#pragma GCC unroll 6
        for (size_t row = 0; row < kRows; ++row) {
          low[row] += in[row * stride + i] * weights[2 * i];
          high[row] += in[row * stride + i] * weights[2 * i + 1];
        }
      }
#pragma GCC unroll 6
      for (size_t row = 0; row < kRows; ++row, out += outputs) {
        float sums[kPanel];
        Lanes* target = reinterpret_cast<Lanes*>(kept == kPanel ? out : sums);
        target[0] = low[row] + weights[2 * inputs];
        target[1] = high[row] + weights[2 * inputs + 1];
        if (kept < kPanel) std::copy_n(sums, kept, out);
      }
    }
  }
};

KBQA_VECTORIZED void multiply(Product product, size_t rows) {
  product.take<6>(rows);
  product.take<3>(rows);
  product.take<1>(rows);
}

}  // namespace

Dense::Dense(std::istream& file, size_t inputs, size_t outputs, bool bias)
    : inputs_(inputs), outputs_(outputs), panels_((outputs / kPanel + 1) * (inputs + 1) * kPanel) {
  std::vector<float> row(outputs);
  for (size_t i = 0; i < inputs + bias; ++i) {
    file.read(reinterpret_cast<char*>(row.data()), outputs * sizeof(float));
    for (size_t o = 0; o < outputs; ++o) {
      panels_[(o / kPanel * (inputs + 1) + i) * kPanel + o % kPanel] = row[o];
    }
  }
}

std::vector<float> Dense::operator()(const float* in, size_t rows, size_t stride) const {
  std::vector<float> out(rows * outputs_);
  for (size_t first = 0; rows && first < outputs_; first += kPanel) {
    multiply({&panels_[first * (inputs_ + 1)], in, inputs_, stride ? stride : inputs_, &out[first],
              outputs_, std::min(kPanel, outputs_ - first)},
             rows);
  }
  return out;
}

}  // namespace kbqa
