#pragma once

#include <cuda.h>

#include <cstdint>

#include "backends/cuda/gemm/hopper/output.hpp"
#include "backends/cuda/gemm/hopper/schedule.hpp"
#include "ops/gemm/problem/layer_operands.hpp"

// What the host passes to the kernels.
namespace matdyno::cuda::hopper {

/// What a box of an operand takes.
enum BoxCut : std::uint8_t {
  whole_box,
  to_operands_edge,
  to_tiles_edge,  ///< Of a panel.
  box_cuts
};

struct Input {
  CUtensorMap maps[box_cuts]{};
  int extent = 0;  ///< m or n.
  int tile_extent = 0;
  int slice_lines = 0;     ///< What each block that shares the operand fetches.
  int panel_step = 1;      ///< The width of a short panel is a multiple of this power of two.
  int prefetch_depth = 0;  ///< k-blocks to ask L2 for while the kernel before is still running.
  int prefetch_spacing = 1;
  bool k_major = true;
  bool batched = false;   ///< Otherwise one matrix serves the whole batch.
  bool streamed = false;  ///< Read once, so it should leave L2 first.
};

/// Where helpers leave their sums: one slot and one flag for each warp of each piece.
struct Exchange {
  void* sums = nullptr;
  std::uint32_t* flags = nullptr;
};

/// The panels of a stage that turners transpose, counted through both operands.
struct Squares {
  int first = 0, end = 0;
};

struct Params {
  Input inputs[2];  ///< The row operand and the column operand.
  CUtensorMap output_map{};
  Schedule schedule;
  Tuning tuning;
  /// C and D lie along the kernel's rows, in whole 16-byte vectors.
  bool output_is_aligned = false;
  bool transpose_is_aligned = false;  ///< Likewise along its columns.
  bool stages_transposed = false;     ///< See `Epilogue`.
  /// The output is of the commonest kind, for which the kernel has a copy of the epilogue without
  /// branches. Jumps over the other kinds miss the instruction cache, at the end of every tile.
  bool takes_short_way = false;
  Output output;
  Exchange exchange;
  Squares to_turn;
  int k = 0;
  Scales scales[2];  ///< Of the row operand and the column operand.
  /// Unless null, the kernel does nothing if earlier kernels leave zero there. Wide types only.
  const std::uint32_t* wanted = nullptr;
  Rallies rallies;
  std::uint32_t* rally_arrivals = nullptr;

  [[nodiscard]] constexpr bool is_staged() const { return output_is_aligned || stages_transposed; }

  [[nodiscard]] constexpr Work work(int worker, int turn, int part) const {
    return schedule.work(worker, turn, part);
  }
  [[nodiscard]] constexpr bool is_last(int worker, int turn) const {
    return schedule.is_last(worker, turn);
  }
};

struct RingParams : Params {
  Opening openings[most_sms];  ///< For each part of each worker. Not for groups.
};

}  // namespace matdyno::cuda::hopper
