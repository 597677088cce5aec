#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

/// The blocks of a cluster that need the same part of an operand. Each fetches a slice for all.
struct Sharers {
  int count, index;
  std::uint16_t mask;
};

__device__ inline Sharers sharers_of(const Seat& seat, bool rows) {
  // Ranks run down the columns.
  const std::uint32_t first_row = (seat.rows == 1   ? 0xff
                                   : seat.rows == 2 ? 0x55
                                                    : 0x11) &
                                  ((1U << seat.size()) - 1);
  const std::uint32_t first_col = (1U << seat.rows) - 1;
  const int first = seat.first_of_part() + (rows ? seat.row : seat.col * seat.rows);
  return {rows ? seat.cols : seat.rows, rows ? seat.col : seat.row,
          static_cast<std::uint16_t>((rows ? first_row : first_col) << first)};
}

/// What a block fetches of one operand for each k-block of a tile.
///
/// TMA is slow to fill in zeros, so the last box ends with the tile or the operand. The stale data
/// beyond it reaches only sums that are never stored.
template <int PanelSide = panel_side>
class Slice {
 public:
  __device__ Slice(const Input& input, Sharers sharers, int position, int batch)
      : maps_(input.maps), sharers_(sharers), policy_(cache_policy(input.streamed)) {
    const int origin = position * input.tile_extent;
    const int extent = max(0, min(input.tile_extent, input.extent - origin));
    const int first_line = input.slice_lines * sharers.index;
    offset_ = first_line * line_bytes;
    k_major_ = input.k_major;
    corner_ = {k_major_ ? 0 : origin, first_line + (k_major_ ? origin : 0),
               input.batched ? batch : 0};
    bytes_ = ((extent + input.panel_step - 1) & -input.panel_step) * line_bytes;
    // Branches would take longer than working out both cases.
    const int panels = (static_cast<unsigned>(extent) + PanelSide - 1) / PanelSide;
    const int slices = extent > first_line ? 1 : 0;
    const BoxCut panel_cut = extent < input.tile_extent ? to_operands_edge : to_tiles_edge;
    const int short_panel = (extent & (PanelSide - 1)) != 0 ? panel_cut : whole_box;
    const int short_slice = extent < first_line + input.slice_lines ? to_operands_edge : whole_box;
    boxes_ = k_major_ ? slices : panels;
    last_map_ = maps_ + (k_major_ ? short_slice : short_panel);
  }

  __device__ void advance(int elements) {
    corner_.inner += k_major_ ? elements : 0;
    corner_.outer += k_major_ ? 0 : elements;
  }

  __device__ void prefetch_last_map() const { tma_prefetch_map(*last_map_); }

  __device__ void prefetch() const {
#pragma unroll 1
    for (int box = 0; box < boxes_; ++box)
      tma_prefetch(box + 1 < boxes_ ? maps_[whole_box] : *last_map_, corner_of(box), policy_);
  }

  [[nodiscard]] __device__ bool is_shared() const { return sharers_.count > 1; }
  [[nodiscard]] __device__ bool is_one_box() const { return boxes_ == 1; }

  /// The barrier counts what all the sharers deliver.
  __device__ void announce(Address barrier) const { barrier_expect_bytes(barrier, bytes_); }

  /// `shared` is what `is_shared` gives, which a caller may know at compile time.
  __device__ void load(Address stage, Address barrier, bool shared) const {
#pragma unroll 1
    for (int box = 0; box < boxes_ - 1; ++box)
      load_box(maps_[whole_box], box, stage, barrier, shared);
    if (boxes_ > 0) load_box(*last_map_, boxes_ - 1, stage, barrier, shared);
  }

  __device__ void load_one_box(Address stage, Address barrier, bool shared) const {
    load_box(*last_map_, 0, stage, barrier, shared);
  }

 protected:
  const CUtensorMap *maps_, *last_map_;
  Sharers sharers_;
  std::uint64_t policy_;
  Corner corner_;
  int offset_, boxes_, bytes_;
  bool k_major_;

 private:
  __device__ void load_box(const CUtensorMap& map, int box, Address stage, Address barrier,
                           bool shared) const {
    const Address to = stage + offset_ + (box * PanelSide * line_bytes);
    if (shared) {
      tma_multicast(to, map, corner_of(box), barrier, policy_, sharers_.mask);
    } else {
      tma_load(to, map, corner_of(box), barrier, policy_);
    }
  }

  [[nodiscard]] __device__ Corner corner_of(int box) const {
    return {corner_.inner + (box * PanelSide), corner_.outer, corner_.layer};
  }
};

}  // namespace matdyno::cuda::hopper
