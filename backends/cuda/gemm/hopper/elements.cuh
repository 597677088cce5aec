#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/hopper/params.hpp"

// Conversions between sums, their bits and the elements of C and D.
namespace matdyno::cuda::hopper {

template <class To, class From>
__device__ To bits_as(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(to));
  return to;
}

template <class Element>
struct alignas(2 * sizeof(Element)) Pair {
  Element first, second;
};

template <class Element>
__device__ std::uint32_t round_pair(float first, float second) {
  if constexpr (std::is_same_v<Element, __half>) {
    return bits_as<std::uint32_t>(__floats2half2_rn(first, second));
  } else {
    return bits_as<std::uint32_t>(__floats2bfloat162_rn(first, second));
  }
}

/// In assembly, or the compiler would keep each half in a register of its own.
template <class Element>
__device__ Pair<float> widen_pair(std::uint32_t word) {
  Pair<float> pair{};
  if constexpr (std::is_same_v<Element, __half>) {  // NOLINT(bugprone-branch-clone)
    asm("{ .reg .f16 a, b; mov.b32 {a, b}, %2; cvt.f32.f16 %0, a; cvt.f32.f16 %1, b; }"
        : "=f"(pair.first), "=f"(pair.second)
        : "r"(word));
  } else {
    asm("shl.b32 %0, %2, 16; and.b32 %1, %2, 0xffff0000;"
        : "=&f"(pair.first), "=f"(pair.second)
        : "r"(word));
  }
  return pair;
}

/// Calls `visit` with a value of the C++ type that holds an output of `type`.
template <class Sum, bool Bf16 = true, bool Fp16 = true, class Visit>
__device__ void with_element(Type type, Visit visit) {
  if constexpr (std::is_same_v<Sum, float>) {
    if constexpr (Bf16) {
      if (type == Type::bf16) return visit(__nv_bfloat16{});
    }
    if constexpr (Fp16) {
      if (type == Type::fp16) return visit(__half{});
    }
  }
  visit(Sum{});
}

/// Undoes `scale_bits`.
template <class Sum>
__device__ Sum scale_of(std::uint64_t bits) {
  using Bits = std::conditional_t<sizeof(Sum) == 8, std::uint64_t, std::uint32_t>;
  return bits_as<Sum>(static_cast<Bits>(bits));
}

/// alpha·sum. The intrinsic is never fused with an addition, so every path rounds alike.
template <class Sum>
__device__ Sum scaled(const Output& output, Sum sum) {
  if constexpr (std::is_same_v<Sum, float>) {
    return __fmul_rn(scale_of<Sum>(output.alpha), sum);
  } else if constexpr (std::is_same_v<Sum, double>) {
    return __dmul_rn(scale_of<Sum>(output.alpha), sum);
  } else {
    return scale_of<Sum>(output.alpha) * sum;
  }
}

template <class Sum, class Element>
__device__ Sum plus_beta_times(const Output& output, Sum sum, Element c) {
  return (scale_of<Sum>(output.beta) * static_cast<Sum>(c)) + sum;
}

}  // namespace matdyno::cuda::hopper
