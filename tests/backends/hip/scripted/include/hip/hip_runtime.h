#pragma once

// In the place of HIP's header, for kernels that are compiled as plain C++.

#include "tests/backends/hip/scripted/threads.hpp"

// Only now, so that HIP's own headers take this for host code.
#define __HIP__ 1
#define __GFX9__ 1

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <utility>

#undef __shared__
#define __shared__ static
#undef __launch_bounds__
#define __launch_bounds__(...)
#define __bf16 short
#define threadIdx (matdyno::scripted::thread_index)
#define blockIdx (matdyno::scripted::block_index)
#define blockDim (matdyno::scripted::block_size)
#define gridDim (matdyno::scripted::grid_size)
#define hipLaunchKernelGGL(kernel, grid, block, shared, stream, ...) \
  static_cast<void>(shared),                                         \
      matdyno::scripted::launch(grid, block, stream, [=] { kernel(__VA_ARGS__); })

using std::max;
using std::min;

inline void __syncthreads() { matdyno::scripted::wait_for_block(); }
inline int __syncthreads_or(int predicate) {
  return matdyno::scripted::wait_for_block_and_vote(predicate != 0);
}
inline std::uint32_t __float_as_uint(float value) { return std::bit_cast<std::uint32_t>(value); }
inline float __uint_as_float(std::uint32_t bits) { return std::bit_cast<float>(bits); }

template <class T>
T atomicAdd(T* sum, T value) {
  return std::exchange(*sum, *sum + value);
}

inline unsigned atomicInc(unsigned* count, unsigned last) {
  return std::exchange(*count, *count >= last ? 0 : *count + 1);
}
inline void __threadfence() {}

// The timer ticks at 25 MHz, and the chip runs at 1.5 GHz.
inline long long wall_clock64() { return std::llround(matdyno::scripted::clock_s() * 25e6); }
inline std::uint64_t __builtin_amdgcn_s_memtime() {
  return std::llround(matdyno::scripted::clock_s() * 1.5e9);
}
inline unsigned __builtin_amdgcn_s_getreg(int /*field*/) { return blockIdx.x; }
inline void __builtin_amdgcn_sched_barrier(int /*mask*/) {}

#define MATDYNO_MFMA_CHIPS 15
#define SCRIPTED_MFMA(name, type, depth, chips)                                            \
  template <class Operand, class Sums>                                                     \
  Sums __builtin_amdgcn_mfma_##name(Operand a, Operand b, Sums sums, int, int, int) {      \
    static_assert(sizeof a == (depth) / 4 * size_of(matdyno::Type::type));                 \
    const auto added = matdyno::scripted::mfma(chips, matdyno::Type::type, depth, &a, &b); \
    for (int i = 0; i < 4; ++i) sums[i] += added[i];                                       \
    return sums;                                                                           \
  }

SCRIPTED_MFMA(f64_16x16x4f64, fp64, 4, "gfx90a gfx942 gfx950")
SCRIPTED_MFMA(f32_16x16x4f32, fp32, 4, "gfx908 gfx90a gfx942 gfx950")
SCRIPTED_MFMA(f32_16x16x8_xf32, tf32, 8, "gfx942")
SCRIPTED_MFMA(f32_16x16x16f16, fp16, 16, "gfx908 gfx90a gfx942 gfx950")
SCRIPTED_MFMA(f32_16x16x32_f16, fp16, 32, "gfx950")
SCRIPTED_MFMA(f32_16x16x8bf16, bf16, 8, "gfx908 gfx90a")
SCRIPTED_MFMA(f32_16x16x16bf16_1k, bf16, 16, "gfx90a gfx942 gfx950")
SCRIPTED_MFMA(f32_16x16x32_bf16, bf16, 32, "gfx950")
SCRIPTED_MFMA(i32_16x16x16i8, int8, 16, "gfx908 gfx90a")
SCRIPTED_MFMA(i32_16x16x32_i8, int8, 32, "gfx942 gfx950")
SCRIPTED_MFMA(i32_16x16x64_i8, int8, 64, "gfx950")
SCRIPTED_MFMA(f32_16x16x32_fp8_fp8, e4m3, 32, "gfx942 gfx950")
SCRIPTED_MFMA(f32_16x16x32_bf8_bf8, e5m2, 32, "gfx942 gfx950")
