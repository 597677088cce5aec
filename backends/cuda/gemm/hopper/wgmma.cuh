#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

/// Every wgmma is 32 bytes deep.
constexpr int steps_per_block = line_bytes / 32;

/// Describes a k-block of an operand, as TMA's 128-byte swizzle lays it out.
template <bool KMajor>
class Descriptor {
 public:
  __device__ explicit Descriptor(Address start) : low_(((start & 0x3ffffU) / unit) | leading) {}

  [[nodiscard]] __device__ std::uint64_t at_step(int step) const {
    return (std::uint64_t{high} << 32U) | (low_ + (step * step_bytes / unit));
  }

  /// Keeps the compiler from working it out any later.
  __device__ void pin() { asm volatile("" : "+r"(low_)); }

  [[nodiscard]] __device__ Descriptor after_lines(int lines) const {
    Descriptor rest = *this;
    rest.low_ += lines * line_bytes / unit;
    return rest;
  }

 private:
  static constexpr std::uint32_t unit = 16;
  static constexpr std::uint32_t step_bytes = (KMajor ? line_bytes : panel_bytes) / steps_per_block;
  static constexpr std::uint32_t leading = (KMajor ? 0 : panel_bytes / unit) << 16U;
  static constexpr std::uint32_t swizzle_128 = 1U << 30U;
  static constexpr std::uint32_t high = swizzle_128 | (8 * line_bytes / unit);

  std::uint32_t low_;
};

__device__ inline void wgmma_begin() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

__device__ inline void wgmma_commit() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

template <int Pending>
__device__ void wgmma_wait() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(Pending) : "memory");
}

/// Waits for the wgmmas into `d`, and keeps the compiler from reading it any earlier.
template <int Pending = 0, int Count>
__device__ void wgmma_finish(std::uint32_t (&d)[Count]) {
  wgmma_wait<Pending>();
#pragma unroll
  for (std::uint32_t& word : d) asm volatile("" : "+r"(word)::"memory");
}

// Inline assembly must spell out each register, so macros write one overload for each count.
// clang-format off
#define MATDYNO_TEXT_4 "%0,%1,%2,%3"
#define MATDYNO_TEXT_8 MATDYNO_TEXT_4 ",%4,%5,%6,%7"
#define MATDYNO_TEXT_12 MATDYNO_TEXT_8 ",%8,%9,%10,%11"
#define MATDYNO_TEXT_16 MATDYNO_TEXT_12 ",%12,%13,%14,%15"
#define MATDYNO_TEXT_20 MATDYNO_TEXT_16 ",%16,%17,%18,%19"
#define MATDYNO_TEXT_24 MATDYNO_TEXT_20 ",%20,%21,%22,%23"
#define MATDYNO_TEXT_28 MATDYNO_TEXT_24 ",%24,%25,%26,%27"
#define MATDYNO_TEXT_32 MATDYNO_TEXT_28 ",%28,%29,%30,%31"
#define MATDYNO_TEXT_36 MATDYNO_TEXT_32 ",%32,%33,%34,%35"
#define MATDYNO_TEXT_40 MATDYNO_TEXT_36 ",%36,%37,%38,%39"
#define MATDYNO_TEXT_44 MATDYNO_TEXT_40 ",%40,%41,%42,%43"
#define MATDYNO_TEXT_48 MATDYNO_TEXT_44 ",%44,%45,%46,%47"
#define MATDYNO_TEXT_52 MATDYNO_TEXT_48 ",%48,%49,%50,%51"
#define MATDYNO_TEXT_56 MATDYNO_TEXT_52 ",%52,%53,%54,%55"
#define MATDYNO_TEXT_60 MATDYNO_TEXT_56 ",%56,%57,%58,%59"
#define MATDYNO_TEXT_64 MATDYNO_TEXT_60 ",%60,%61,%62,%63"
#define MATDYNO_TEXT_68 MATDYNO_TEXT_64 ",%64,%65,%66,%67"
#define MATDYNO_TEXT_72 MATDYNO_TEXT_68 ",%68,%69,%70,%71"
#define MATDYNO_TEXT_76 MATDYNO_TEXT_72 ",%72,%73,%74,%75"
#define MATDYNO_TEXT_80 MATDYNO_TEXT_76 ",%76,%77,%78,%79"
#define MATDYNO_TEXT_84 MATDYNO_TEXT_80 ",%80,%81,%82,%83"
#define MATDYNO_TEXT_88 MATDYNO_TEXT_84 ",%84,%85,%86,%87"
#define MATDYNO_TEXT_92 MATDYNO_TEXT_88 ",%88,%89,%90,%91"
#define MATDYNO_TEXT_96 MATDYNO_TEXT_92 ",%92,%93,%94,%95"
#define MATDYNO_TEXT_100 MATDYNO_TEXT_96 ",%96,%97,%98,%99"
#define MATDYNO_TEXT_104 MATDYNO_TEXT_100 ",%100,%101,%102,%103"
#define MATDYNO_TEXT_108 MATDYNO_TEXT_104 ",%104,%105,%106,%107"
#define MATDYNO_TEXT_112 MATDYNO_TEXT_108 ",%108,%109,%110,%111"
#define MATDYNO_TEXT_116 MATDYNO_TEXT_112 ",%112,%113,%114,%115"
#define MATDYNO_TEXT_120 MATDYNO_TEXT_116 ",%116,%117,%118,%119"
#define MATDYNO_TEXT_124 MATDYNO_TEXT_120 ",%120,%121,%122,%123"
#define MATDYNO_TEXT_128 MATDYNO_TEXT_124 ",%124,%125,%126,%127"

#define MATDYNO_FOUR(i) "+r"(d[i]), "+r"(d[(i) + 1]), "+r"(d[(i) + 2]), "+r"(d[(i) + 3])
#define MATDYNO_D_4 MATDYNO_FOUR(0)
#define MATDYNO_D_8 MATDYNO_D_4, MATDYNO_FOUR(4)
#define MATDYNO_D_12 MATDYNO_D_8, MATDYNO_FOUR(8)
#define MATDYNO_D_16 MATDYNO_D_12, MATDYNO_FOUR(12)
#define MATDYNO_D_20 MATDYNO_D_16, MATDYNO_FOUR(16)
#define MATDYNO_D_24 MATDYNO_D_20, MATDYNO_FOUR(20)
#define MATDYNO_D_28 MATDYNO_D_24, MATDYNO_FOUR(24)
#define MATDYNO_D_32 MATDYNO_D_28, MATDYNO_FOUR(28)
#define MATDYNO_D_36 MATDYNO_D_32, MATDYNO_FOUR(32)
#define MATDYNO_D_40 MATDYNO_D_36, MATDYNO_FOUR(36)
#define MATDYNO_D_44 MATDYNO_D_40, MATDYNO_FOUR(40)
#define MATDYNO_D_48 MATDYNO_D_44, MATDYNO_FOUR(44)
#define MATDYNO_D_52 MATDYNO_D_48, MATDYNO_FOUR(48)
#define MATDYNO_D_56 MATDYNO_D_52, MATDYNO_FOUR(52)
#define MATDYNO_D_60 MATDYNO_D_56, MATDYNO_FOUR(56)
#define MATDYNO_D_64 MATDYNO_D_60, MATDYNO_FOUR(60)
#define MATDYNO_D_68 MATDYNO_D_64, MATDYNO_FOUR(64)
#define MATDYNO_D_72 MATDYNO_D_68, MATDYNO_FOUR(68)
#define MATDYNO_D_76 MATDYNO_D_72, MATDYNO_FOUR(72)
#define MATDYNO_D_80 MATDYNO_D_76, MATDYNO_FOUR(76)
#define MATDYNO_D_84 MATDYNO_D_80, MATDYNO_FOUR(80)
#define MATDYNO_D_88 MATDYNO_D_84, MATDYNO_FOUR(84)
#define MATDYNO_D_92 MATDYNO_D_88, MATDYNO_FOUR(88)
#define MATDYNO_D_96 MATDYNO_D_92, MATDYNO_FOUR(92)
#define MATDYNO_D_100 MATDYNO_D_96, MATDYNO_FOUR(96)
#define MATDYNO_D_104 MATDYNO_D_100, MATDYNO_FOUR(100)
#define MATDYNO_D_108 MATDYNO_D_104, MATDYNO_FOUR(104)
#define MATDYNO_D_112 MATDYNO_D_108, MATDYNO_FOUR(108)
#define MATDYNO_D_116 MATDYNO_D_112, MATDYNO_FOUR(112)
#define MATDYNO_D_120 MATDYNO_D_116, MATDYNO_FOUR(116)
#define MATDYNO_D_124 MATDYNO_D_120, MATDYNO_FOUR(120)
#define MATDYNO_D_128 MATDYNO_D_124, MATDYNO_FOUR(124)

#define MATDYNO_ISSUE(count, a, b, add, n, types, options)                                       \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %" #add ", 0;\n"                              \
               "wgmma.mma_async.sync.aligned.m64n%" #n types " {" MATDYNO_TEXT_##count "}, "     \
               "%" #a ", %" #b ", add" options "; }"                                             \
               : MATDYNO_D_##count                                                               \
               : "l"(rows), "l"(cols), "r"(static_cast<int>(accumulate)),                        \
                 "n"(M == Math::fp16_narrow ? 4 * (count) : 2 * (count)),                        \
                 "n"(RowsKMajor ? 0 : 1), "n"(ColsKMajor ? 0 : 1))

#define MATDYNO_ISSUE_HELD(count, b, add, n, a0, a1, a2, a3, types, options)                     \
  asm volatile("{ .reg .pred add; setp.ne.b32 add, %" #add ", 0;\n"                              \
               "wgmma.mma_async.sync.aligned.m64n%" #n types " {" MATDYNO_TEXT_##count "}, "     \
               "{%" #a0 ", %" #a1 ", %" #a2 ", %" #a3 "}, %" #b ", add" options "; }"            \
               : MATDYNO_D_##count                                                               \
               : "l"(cols), "r"(static_cast<int>(accumulate)), "n"(2 * (count)), "r"(rows[0]),   \
                 "r"(rows[1]), "r"(rows[2]), "r"(rows[3]))

// With the row operand in registers.
#define MATDYNO_WGMMA_HELD(count, b, add, n, a0, a1, a2, a3)                                     \
  template <Math M>                                                                              \
  __device__ void wgmma(std::uint32_t (&d)[count], const std::uint32_t (&rows)[4],               \
                        std::uint64_t cols, bool accumulate) {                                   \
    if constexpr (M == Math::tf32)                                                               \
      MATDYNO_ISSUE_HELD(count, b, add, n, a0, a1, a2, a3, "k8.f32.tf32.tf32", ", 1, 1");        \
    else if constexpr (M == Math::e4m3 || M == Math::e4m3_promoted)                              \
      MATDYNO_ISSUE_HELD(count, b, add, n, a0, a1, a2, a3, "k32.f32.e4m3.e4m3", ", 1, 1");       \
    else if constexpr (M == Math::e5m2 || M == Math::e5m2_promoted)                              \
      MATDYNO_ISSUE_HELD(count, b, add, n, a0, a1, a2, a3, "k32.f32.e5m2.e5m2", ", 1, 1");       \
    else                                                                                         \
      MATDYNO_ISSUE_HELD(count, b, add, n, a0, a1, a2, a3, "k32.s32.s8.s8", "");                 \
  }

// The arguments after `count` are the numbers of the input operands.
#define MATDYNO_WGMMA(count, a, b, add, n, flip_a, flip_b, seventh)                              \
  MATDYNO_WGMMA_HELD(count, a, b, add, n, flip_a, flip_b, seventh)                               \
  template <Math M, bool RowsKMajor, bool ColsKMajor>                                            \
  __device__ void wgmma(std::uint32_t (&d)[count], std::uint64_t rows, std::uint64_t cols,       \
                        bool accumulate) {                                                       \
    if constexpr (M == Math::bf16)                                                               \
      MATDYNO_ISSUE(count, a, b, add, n, "k16.f32.bf16.bf16", ", 1, 1, %" #flip_a ", %" #flip_b);\
    else if constexpr (M == Math::fp16)                                                          \
      MATDYNO_ISSUE(count, a, b, add, n, "k16.f32.f16.f16", ", 1, 1, %" #flip_a ", %" #flip_b);  \
    else if constexpr (M == Math::fp16_narrow)                                                   \
      MATDYNO_ISSUE(count, a, b, add, n, "k16.f16.f16.f16", ", 1, 1, %" #flip_a ", %" #flip_b);  \
    else if constexpr (M == Math::tf32)                                                          \
      MATDYNO_ISSUE(count, a, b, add, n, "k8.f32.tf32.tf32", ", 1, 1");                          \
    else if constexpr (M == Math::e4m3 || M == Math::e4m3_promoted)                              \
      MATDYNO_ISSUE(count, a, b, add, n, "k32.f32.e4m3.e4m3", ", 1, 1");                         \
    else if constexpr (M == Math::e5m2 || M == Math::e5m2_promoted)                              \
      MATDYNO_ISSUE(count, a, b, add, n, "k32.f32.e5m2.e5m2", ", 1, 1");                         \
    else                                                                                         \
      MATDYNO_ISSUE(count, a, b, add, n, "k32.s32.s8.s8", "");                                   \
  }
// clang-format on

// NOLINTBEGIN(bugprone-branch-clone): it does not read the assembly.
MATDYNO_WGMMA(4, 4, 5, 6, 7, 8, 9, 10)
MATDYNO_WGMMA(8, 8, 9, 10, 11, 12, 13, 14)
MATDYNO_WGMMA(12, 12, 13, 14, 15, 16, 17, 18)
MATDYNO_WGMMA(16, 16, 17, 18, 19, 20, 21, 22)
MATDYNO_WGMMA(20, 20, 21, 22, 23, 24, 25, 26)
MATDYNO_WGMMA(24, 24, 25, 26, 27, 28, 29, 30)
MATDYNO_WGMMA(28, 28, 29, 30, 31, 32, 33, 34)
MATDYNO_WGMMA(32, 32, 33, 34, 35, 36, 37, 38)
MATDYNO_WGMMA(36, 36, 37, 38, 39, 40, 41, 42)
MATDYNO_WGMMA(40, 40, 41, 42, 43, 44, 45, 46)
MATDYNO_WGMMA(44, 44, 45, 46, 47, 48, 49, 50)
MATDYNO_WGMMA(48, 48, 49, 50, 51, 52, 53, 54)
MATDYNO_WGMMA(52, 52, 53, 54, 55, 56, 57, 58)
MATDYNO_WGMMA(56, 56, 57, 58, 59, 60, 61, 62)
MATDYNO_WGMMA(60, 60, 61, 62, 63, 64, 65, 66)
MATDYNO_WGMMA(64, 64, 65, 66, 67, 68, 69, 70)
MATDYNO_WGMMA(68, 68, 69, 70, 71, 72, 73, 74)
MATDYNO_WGMMA(72, 72, 73, 74, 75, 76, 77, 78)
MATDYNO_WGMMA(76, 76, 77, 78, 79, 80, 81, 82)
MATDYNO_WGMMA(80, 80, 81, 82, 83, 84, 85, 86)
MATDYNO_WGMMA(84, 84, 85, 86, 87, 88, 89, 90)
MATDYNO_WGMMA(88, 88, 89, 90, 91, 92, 93, 94)
MATDYNO_WGMMA(92, 92, 93, 94, 95, 96, 97, 98)
MATDYNO_WGMMA(96, 96, 97, 98, 99, 100, 101, 102)
MATDYNO_WGMMA(100, 100, 101, 102, 103, 104, 105, 106)
MATDYNO_WGMMA(104, 104, 105, 106, 107, 108, 109, 110)
MATDYNO_WGMMA(108, 108, 109, 110, 111, 112, 113, 114)
MATDYNO_WGMMA(112, 112, 113, 114, 115, 116, 117, 118)
MATDYNO_WGMMA(116, 116, 117, 118, 119, 120, 121, 122)
MATDYNO_WGMMA(120, 120, 121, 122, 123, 124, 125, 126)
MATDYNO_WGMMA(124, 124, 125, 126, 127, 128, 129, 130)
MATDYNO_WGMMA(128, 128, 129, 130, 131, 132, 133, 134)
// NOLINTEND(bugprone-branch-clone)

/// Starts the product of one k-block: 64 rows by as many columns as `d` holds. Beyond `Widest`
/// columns that takes a second instruction, which must begin at a panel.
template <Math M, int Widest = 256, bool RowsKMajor, bool ColsKMajor, int Count>
__device__ void wgmma_block(std::uint32_t (&d)[Count], Descriptor<RowsKMajor> rows,
                            Descriptor<ColsKMajor> cols, bool accumulate) {
  constexpr int left = 2 * Count > Widest ? panel_side : Count;
  const auto issue = [&]<int First, int Words>(int step) {
    wgmma<M, RowsKMajor, ColsKMajor>(reinterpret_cast<std::uint32_t (&)[Words]>(d[First]),
                                     rows.at_step(step), cols.after_lines(2 * First).at_step(step),
                                     accumulate || step > 0);
  };
  wgmma_begin();
#pragma unroll
  for (int step = 0; step < steps_per_block; ++step) {
    issue.template operator()<0, left>(step);
    if constexpr (left < Count) issue.template operator()<left, Count - left>(step);
  }
  wgmma_commit();
}

}  // namespace matdyno::cuda::hopper
