#pragma once

// The 16×16 MFMA instructions that the GEMM uses. All of them take row (lane % 16) of their first
// operand and column (lane % 16) of their second from each lane, and the same k of both. So any
// split of k over the four groups of 16 lanes will do, and each lane can read 16 bytes at a time.

#include <hip/hip_runtime.h>

#include <cstdint>

namespace matdyno::hip {

enum Chips : unsigned { cdna1 = 1, cdna2 = 2, cdna3 = 4, cdna4 = 8 };

#if defined(MATDYNO_MFMA_CHIPS)
constexpr unsigned compiled_chips = MATDYNO_MFMA_CHIPS;
#elif defined(__gfx908__)
constexpr unsigned compiled_chips = cdna1;
#elif defined(__gfx90a__)
constexpr unsigned compiled_chips = cdna2;
#elif defined(__gfx942__)
constexpr unsigned compiled_chips = cdna3;
#elif defined(__gfx950__)
constexpr unsigned compiled_chips = cdna4;
#else
constexpr unsigned compiled_chips = 0;
#endif

using Chunk = std::uint32_t __attribute__((vector_size(16)));
using F64x4 = double __attribute__((vector_size(32)));
using F32x2 = float __attribute__((vector_size(8)));
using F32x4 = float __attribute__((vector_size(16)));
using F16x4 = _Float16 __attribute__((vector_size(8)));
using F16x8 = _Float16 __attribute__((vector_size(16)));
using Bf16x8 = __bf16 __attribute__((vector_size(16)));
using I16x2 = short __attribute__((vector_size(4)));
using I16x4 = short __attribute__((vector_size(8)));
using I32x4 = int __attribute__((vector_size(16)));

/// `Bits` holds one element, `Operand` is a lane's part of A or B, and `Sums` its part of D.
/// `add` is a template, so that a compiler need know only the instructions of its target.
#define MATDYNO_MFMA(Name, chips_, Bits_, Operand_, Sum_, Sums_, instruction)   \
  struct Name {                                                                 \
    static constexpr unsigned chips = chips_;                                   \
    static constexpr int scale = 1;                                             \
    using Bits = std::Bits_;                                                    \
    using Operand = Operand_;                                                   \
    using Sum = Sum_;                                                           \
    using Sums = Sums_;                                                         \
    __device__ static Chunk recode(Chunk chunk) { return chunk; }               \
    template <class Any>                                                        \
    __device__ static Any add(Operand first, Operand second, Any sums) {        \
      return __builtin_amdgcn_mfma_##instruction(first, second, sums, 0, 0, 0); \
    }                                                                           \
  };

// clang-format off
MATDYNO_MFMA(Fp64,    cdna2 | cdna3 | cdna4,         uint64_t, double, double,   F64x4, f64_16x16x4f64)
MATDYNO_MFMA(Fp32,    cdna1 | cdna2 | cdna3 | cdna4, uint32_t, float,  float,    F32x4, f32_16x16x4f32)
MATDYNO_MFMA(Tf32,    cdna3,                         uint32_t, F32x2,  float,    F32x4, f32_16x16x8_xf32)
MATDYNO_MFMA(Fp16K16, cdna1 | cdna2 | cdna3,         uint16_t, F16x4,  float,    F32x4, f32_16x16x16f16)
MATDYNO_MFMA(Fp16K32, cdna4,                         uint16_t, F16x8,  float,    F32x4, f32_16x16x32_f16)
MATDYNO_MFMA(Bf16K8,  cdna1,                         uint16_t, I16x2,  float,    F32x4, f32_16x16x8bf16)
MATDYNO_MFMA(Bf16K16, cdna2 | cdna3,                 uint16_t, I16x4,  float,    F32x4, f32_16x16x16bf16_1k)
MATDYNO_MFMA(Bf16K32, cdna4,                         uint16_t, Bf16x8, float,    F32x4, f32_16x16x32_bf16)
MATDYNO_MFMA(Int8K16, cdna1 | cdna2,                 uint8_t,  int,    unsigned, I32x4, i32_16x16x16i8)
MATDYNO_MFMA(Int8K32, cdna3,                         uint8_t,  long,   unsigned, I32x4, i32_16x16x32_i8)
MATDYNO_MFMA(Int8K64, cdna4,                         uint8_t,  I32x4,  unsigned, I32x4, i32_16x16x64_i8)
MATDYNO_MFMA(E4m3,    cdna4,                         uint8_t,  long,   float,    F32x4, f32_16x16x32_fp8_fp8)
MATDYNO_MFMA(E5m2,    cdna4,                         uint8_t,  long,   float,    F32x4, f32_16x16x32_bf8_bf8)
// clang-format on
#undef MATDYNO_MFMA

/// CDNA 3 has its own 8-bit formats, in which the same bits mean half the value, -0 is the only
/// NaN, and nothing is infinite. Codes from `first_special` on become that NaN.
template <class Standard, unsigned first_special>
struct Fnuz : Standard {
  static constexpr unsigned chips = cdna3;
  static constexpr int scale = 4;

  __device__ static Chunk recode(Chunk chunk) {
    constexpr std::uint32_t signs = 0x80808080;
    const Chunk magnitudes = chunk & ~signs;
    const Chunk nonzero = (magnitudes + ~signs) & signs;
    const Chunk special = (magnitudes + (0x80 - first_special) * 0x01010101) & signs;
    return ((chunk & (nonzero | ~signs)) | special) & ~(special - (special >> 7));
  }
};

}  // namespace matdyno::hip
