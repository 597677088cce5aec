#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/chunk.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ring.cuh"
#include "backends/cuda/gemm/hopper/turned/row_reader.cuh"

// Turner warps stand between TMA and the consumers, and transpose panels in place.
namespace matdyno::cuda::hopper {

/// For 32-bit elements. Each lane reads a line, and writes it as a column.
template <bool StaysSwizzled>
__device__ void turn_square(Address square, unsigned lane) {
  constexpr int vectors = line_bytes / sizeof(uint4);
  struct Line {
    uint4 at[vectors];
  } line;
  const Address own_line = square + swizzled<line_bytes>(lane, 0);
#pragma unroll
  for (int i = 0; i < vectors; ++i) line.at[i] = load_shared_vector(own_line ^ (16 * i));
  __syncwarp();
  struct Column {
    std::uint32_t at[warp_threads];
  };
  const auto column = bits_as<Column>(line);
  const Address own_column = square + (4 * lane);
#pragma unroll
  for (int i = 0; i < warp_threads; ++i)
    store_shared((own_column ^ (StaysSwizzled ? i % 8 * 16 : 0)) + (i * line_bytes), column.at[i]);
}

/// The turners share a panel of bytes. Each reads its rows as wgmma takes them, and writes them so.
template <class C>
__device__ void turn_bytes(Address panel, int turner, unsigned lane) {
  constexpr int strips = C::block_depth / warp_rows / C::turner_warps;
  RowFragment fragments[strips][steps_per_block];
#pragma unroll
  for (int i = 0; i < strips * steps_per_block; ++i) {
    const RowReader<C> reader((turner * strips) + (i / steps_per_block), lane);
    reader.read(fragments[i / steps_per_block][i % steps_per_block], panel, i % steps_per_block);
  }
  meet_other_turners();
  const unsigned row = (turner * strips * warp_rows) + (lane % 8 * 2) + (lane / 8 % 2);
  const Address own = panel + swizzled<line_bytes>(row, lane / 16 * 16);
#pragma unroll
  for (int i = 0; i < strips * steps_per_block; ++i) {
    const int strip = i / steps_per_block;
    const int step = i % steps_per_block;
    store_matrices((own ^ (32 * step)) + (strip * warp_rows * line_bytes), fragments[strip][step]);
  }
}

template <class C>
__device__ void turn_stages(const Params& params, const Seat& seat, Ring<C> ring, int turner,
                            unsigned lane) {
  if (params.to_turn.end == 0) return;
  for (int turn = seat.worker;; turn = params.schedule.next_turn(seat.worker, turn)) {
#pragma unroll 1
    for (int left = params.work(seat.worker, turn, seat.part).k_count; left > 0; --left) {
      ring.wait_until_full();
      if constexpr (C::block_depth == line_bytes) {
        turn_bytes<C>(ring.cols(), turner, lane);
      } else {
#pragma unroll 1
        for (int i = params.to_turn.first + turner; i < params.to_turn.end; i += C::turner_warps)
          turn_square<!is_wide(C::math)>(ring.rows() + (i * warp_threads * line_bytes), lane);
      }
      fence_for_tma();
      __syncwarp();
      if (elect_one()) barrier_arrive(ring.turned());
      ring.advance();
    }
    if (params.is_last(seat.worker, turn)) return;
  }
}

}  // namespace matdyno::cuda::hopper
