#pragma once

#include "backends/cuda/gemm/hopper/layer/params.hpp"
#include "backends/cuda/gemm/hopper/layer/tile.hpp"
#include "backends/gpu/gemm/activation.cuh"

namespace matdyno::cuda::hopper {

__device__ inline Sigmoid<float> halved(Sigmoid<float> sigmoid) {
  return {sigmoid.linear / 2, sigmoid.cubic / 2};
}

/// `gpu::gated` by the hardware's tanh, in half the time. Its error is under 2^-12·|x|, which is
/// less than rounding x to 16 bits would cause.
__device__ inline float quickly_gated(float x, Sigmoid<float> of_half) {
  const float half = 0.5F * x;
  float tanh = 0;
  asm("tanh.approx.f32 %0, %1;" : "=f"(tanh) : "f"(x * of_half.slope_at(x)));
  return fmaf(half, tanh, half);
}

template <int Count>
__device__ void rectify(float (&sums)[Count]) {
#pragma unroll
  for (float& sum : sums) asm("max.NaN.f32 %0, %0, 0f00000000;" : "+f"(sum));
}

/// Applies a smooth activation to the sums from `First` to `End`.
template <int First, int End, int Count>
__device__ void activate_smoothly(float (&sums)[Count], const LayerParams& params, bool quickly) {
  if (quickly) {
#pragma unroll
    for (int i = First; i < End; ++i) sums[i] = quickly_gated(sums[i], halved(params.sigmoid));
  } else {
#pragma unroll
    for (int i = First; i < End; ++i) sums[i] = gpu::gated(sums[i], params.sigmoid);
  }
}

/// SwiGLU leaves its results in the second half of the sums. A `late` second half is left alone.
template <class C>
__device__ void activate_sums(typename C::Sums& sums, const LayerParams& params, bool late) {
  constexpr int half = C::sum_count / 2;
  if (params.activation == Activation::none) return;
  if (params.activation == Activation::relu) return rectify(sums);
  const bool quickly = C::has_16_bit_output && params.output.type != Type::fp32;
  activate_smoothly<0, half>(sums, params, quickly);
  if (can_gate(C::tile) && params.is_gated()) {
#pragma unroll
    for (int i = 0; i < half; ++i) sums[half + i] *= sums[i];
  } else if (!late) {
    activate_smoothly<half, C::sum_count>(sums, params, quickly);
  }
}

}  // namespace matdyno::cuda::hopper
