#pragma once

#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/portable/mma_kernels.hpp"
#include "backends/cuda/gemm/portable/ptx.cuh"
#include "backends/gpu/gemm/elements.cuh"

// One shape for every type: 16×8 sums take the products of one fragment of A and half a fragment
// of B. Each Mma below has
//   Element: an integer or float of the input's size,
//   Sum:     what the epilogue receives,
//   Sums:    a lane's registers of the 16×8 sums,
//   add(sums, a, b, half): adds a times the lower or upper 8 rows of b.
namespace matdyno::cuda::portable {

/// A lane's share of 16 rows by `depth` k of A or B: one register from each quarter.
template <class Element>
struct Fragment {
  using Register = std::conditional_t<sizeof(Element) == 8, double, std::uint32_t>;
  static constexpr int depth = 8 * sizeof(Register) / sizeof(Element);

  Register at[4];
};

template <Type input, class Element_, class Sum_>
struct WideSums {
  static constexpr bool exists = compiled_arch >= first_mma_arch(input);
  using Element = Element_;
  using Sum = Sum_;
  using Sums = Sum[4];
  using Operand = Fragment<Element>;

  __device__ static Sum sum(const Sums& sums, int index) { return sums[index]; }
};

// An instruction's name must be a literal, so only a macro can share its operand list.
#define MATDYNO_MMA(name, out, in, sums, a, b, half)                                              \
  asm("mma.sync.aligned." name " {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : out((sums)[0]), out((sums)[1]), out((sums)[2]), out((sums)[3])                            \
      : in((a).at[0]), in((a).at[1]), in((a).at[2]), in((a).at[3]), in((b).at[2 * (half)]),       \
        in((b).at[2 * (half) + 1]))

template <Type input, Type accumulator>
struct Mma;

template <>
struct Mma<Type::fp16, Type::fp32> : WideSums<Type::fp16, std::uint16_t, float> {
  __device__ static void add(Sums& sums, const Operand& a, const Operand& b, int half) {
    if constexpr (compiled_arch >= 80) {
      MATDYNO_MMA("m16n8k16.row.col.f32.f16.f16.f32", "+f", "r", sums, a, b, half);
    } else {
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        asm("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %5}, {%6}, "
            "{%0, %1, %2, %3};"
            : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])
            : "r"(a.at[2 * k]), "r"(a.at[2 * k + 1]), "r"(b.at[2 * half + k]));
      }
    }
  }
};

template <>
struct Mma<Type::fp16, Type::fp16> : WideSums<Type::fp16, std::uint16_t, float> {
  using Sums = std::uint32_t[2];

  __device__ static float sum(const Sums& sums, int index) {
    return gpu::from_fp16(sums[index / 2] >> (index % 2 * 16));
  }

  __device__ static void add(Sums& sums, const Operand& a, const Operand& b, int half) {
    if constexpr (compiled_arch >= 80) {
      asm("mma.sync.aligned.m16n8k16.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3, %4, %5}, {%6, %7}, "
          "{%0, %1};"
          : "+r"(sums[0]), "+r"(sums[1])
          : "r"(a.at[0]), "r"(a.at[1]), "r"(a.at[2]), "r"(a.at[3]), "r"(b.at[2 * half]),
            "r"(b.at[2 * half + 1]));
    } else {
#pragma unroll
      for (int k = 0; k < 2; ++k) {
        asm("mma.sync.aligned.m16n8k8.row.col.f16.f16.f16.f16 {%0, %1}, {%2, %3}, {%4}, {%0, %1};"
            : "+r"(sums[0]), "+r"(sums[1])
            : "r"(a.at[2 * k]), "r"(a.at[2 * k + 1]), "r"(b.at[2 * half + k]));
      }
    }
  }
};

template <>
struct Mma<Type::bf16, Type::fp32> : WideSums<Type::bf16, std::uint16_t, float> {
  __device__ static void add(Sums& sums, const Operand& a, const Operand& b, int half) {
    MATDYNO_MMA("m16n8k16.row.col.f32.bf16.bf16.f32", "+f", "r", sums, a, b, half);
  }
};

/// The instruction would cut off the 13 low bits, which biases every sum toward zero.
template <>
struct Mma<Type::tf32, Type::fp32> : WideSums<Type::tf32, float, float> {
  __device__ static void add(Sums& sums, Operand a, Operand b, int half) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      a.at[i] = round_to_tf32(a.at[i]);
      b.at[i] = round_to_tf32(b.at[i]);
    }
    MATDYNO_MMA("m16n8k8.row.col.f32.tf32.tf32.f32", "+f", "r", sums, a, b, half);
  }
};

/// The fp8 instructions may add in less than fp32, so each starts from zero.
template <Type input>
  requires(is_fp8(input))
struct Mma<input, Type::fp32> : WideSums<Type::e4m3, std::uint8_t, float> {
  __device__ static void add(Sums& sums, const Operand& a, const Operand& b, int half) {
    Sums part = {};
    // NOLINTNEXTLINE(bugprone-branch-clone): the check does not read asm.
    if constexpr (input == Type::e4m3) {
      MATDYNO_MMA("m16n8k32.row.col.f32.e4m3.e4m3.f32", "+f", "r", part, a, b, half);
    } else {
      MATDYNO_MMA("m16n8k32.row.col.f32.e5m2.e5m2.f32", "+f", "r", part, a, b, half);
    }
#pragma unroll
    for (int i = 0; i < 4; ++i) sums[i] += part[i];
  }
};

template <>
struct Mma<Type::int8, Type::int32> : WideSums<Type::int8, std::uint8_t, std::uint32_t> {
  __device__ static void add(Sums& sums, const Operand& a, const Operand& b, int half) {
    if constexpr (compiled_arch >= 80) {
      MATDYNO_MMA("m16n8k32.row.col.s32.s8.s8.s32", "+r", "r", sums, a, b, half);
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        asm("mma.sync.aligned.m8n8k16.row.col.s32.s8.s8.s32 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+r"(sums[i % 2 * 2]), "+r"(sums[i % 2 * 2 + 1])
            : "r"(a.at[i]), "r"(b.at[2 * half + i / 2]));
      }
    }
  }
};

/// Hopper runs Ampere's 8×8 shape at half of its rate.
template <>
struct Mma<Type::fp64, Type::fp64> : WideSums<Type::fp64, double, double> {
  __device__ static void add(Sums& sums, const Operand& a, const Operand& b, int half) {
    if constexpr (compiled_arch >= 90) {
      MATDYNO_MMA("m16n8k8.row.col.f64.f64.f64.f64", "+d", "d", sums, a, b, half);
    } else {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
            : "+d"(sums[i % 2 * 2]), "+d"(sums[i % 2 * 2 + 1])
            : "d"(a.at[i]), "d"(b.at[2 * half + i / 2]));
      }
    }
  }
};

#undef MATDYNO_MMA

}  // namespace matdyno::cuda::portable
