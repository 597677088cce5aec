#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/chunk.cuh"
#include "backends/cuda/gemm/hopper/wgmma.cuh"

namespace matdyno::cuda::hopper {

/// A lane's share of a warp's 16 rows for one wgmma.
using RowFragment = std::uint32_t[4];

/// Reads fragments from panels whose lines run across k. A lane takes two neighbouring rows, so the
/// rows of its sums are interleaved. The lanes' orders differ to keep them in different banks.
template <class C>
class RowReader {
  static constexpr bool of_words = C::math == Math::tf32;

 public:
  __device__ RowReader(int warp, unsigned lane)
      : offset_(of_words ? word_offset(warp, lane) : byte_offset(warp, lane)),
        is_reversed_((lane & (of_words ? 1U : 2U)) != 0) {}

  __device__ void read(RowFragment& fragment, Address stage, int step) const {
    const Address at = stage + offset_;
    constexpr int step_bytes = C::block_depth / steps_per_block * line_bytes;
    if constexpr (of_words) {
      const uint2 first = load_shared_pair(at + (step * step_bytes));
      const uint2 second =
          load_shared_pair((at ^ swizzled<line_bytes>(4, 0)) + (step * step_bytes));
      fragment[0] = is_reversed_ ? second.x : first.x;
      fragment[1] = is_reversed_ ? second.y : first.y;
      fragment[2] = is_reversed_ ? first.x : second.x;
      fragment[3] = is_reversed_ ? first.y : second.y;
    } else {
      // Each word has two k of both rows.
      std::uint32_t words[4];
      load_transposed_matrices(words, at + (step * step_bytes));
      const unsigned upper_row = is_reversed_ ? 0x2064 : 0x6420;
#pragma unroll
      for (int i = 0; i < 4; ++i)
        fragment[i] = __byte_perm(words[i & 2], words[i | 1], upper_row + (i % 2 * 0x1111));
    }
    // Or they are put together between the wgmmas, which then wait for each other.
#pragma unroll
    for (std::uint32_t& word : fragment) asm volatile("" : "+r"(word));
  }

 private:
  __device__ static Address word_offset(unsigned warp, unsigned lane) {
    const unsigned k = (lane % 4) + (lane % 2 * 4);
    return (warp / 2 * C::block_depth * line_bytes) +
           swizzled<line_bytes>(k, (warp % 2 * 64) + (lane / 4 * 8));
  }

  __device__ static Address byte_offset(unsigned warp, unsigned lane) {
    const unsigned quad = lane % 8 / 2;
    const unsigned pair = (quad / 2) ^ (lane / 8 % 2);
    return swizzled<line_bytes>((lane / 16 * 16) + (4 * quad) + (2 * pair) + (lane % 2), 16 * warp);
  }

  Address offset_;
  bool is_reversed_;
};

}  // namespace matdyno::cuda::hopper
