#pragma once

#ifdef __HIP__
#include <hip/hip_runtime.h>
#endif

#include <cmath>

#include "ops/gemm/problem/layer_operands.hpp"

namespace matdyno::gpu {

/// A NaN stays one.
template <class Real>
__device__ inline Real rectified(Real x) {
  return x < 0 ? 0 : x;
}

template <class Real>
__device__ inline Real gated(Real x, Sigmoid<Real> sigmoid) {
#ifdef __CUDA_ARCH__
  // A true division takes a slow path wherever the exponential is huge.
  if constexpr (sizeof(Real) == 4) return __fdividef(x, 1 + __expf(-x * sigmoid.slope_at(x)));
#endif
  return x / (1 + std::exp(-x * sigmoid.slope_at(x)));
}

/// For SwiGLU, what becomes of the gate.
template <class Real>
__device__ inline Real activated(Real x, Activation activation) {
  if (activation == Activation::none) return x;
  if (activation == Activation::relu) return rectified(x);
  return gated(x, sigmoid_of<Real>(activation));
}

}  // namespace matdyno::gpu
