#pragma once

#include <cstddef>

// Compiles a function for wide vectors too, and picks a version when the library loads. The
// sanitizers start later than that choice is made.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define KBQA_VECTORIZED \
  __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#else
#define KBQA_VECTORIZED
#endif

namespace kbqa {

inline constexpr size_t kLanes = 8;
using Lanes = float __attribute__((vector_size(kLanes * sizeof(float)), aligned(4), may_alias));

template <class Value>
void add_scaled(const Value* values, float weight, size_t size, float* __restrict sum) {
#pragma omp simd
  for (size_t i = 0; i < size; ++i) sum[i] += weight * values[i];
}

}  // namespace kbqa
