#pragma once

#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/ring.cuh"

namespace matdyno::cuda::hopper {

/// The blocks of a cluster that need the same part of an operand. Each fetches a slice for all.
struct Sharers {
  int count, index;
  std::uint16_t mask;
};

__device__ inline Sharers sharers_of_rows(const Seat& seat) {
  // Ranks run down the columns.
  const std::uint32_t first_row = seat.rows == 1 ? 0xff : seat.rows == 2 ? 0x55 : 0x11;
  const std::uint32_t mask = (first_row & ((1U << seat.size()) - 1))
                             << (seat.first_of_part() + seat.row);
  return {seat.cols, seat.col, static_cast<std::uint16_t>(mask)};
}

__device__ inline Sharers sharers_of_cols(const Seat& seat) {
  const std::uint32_t mask = ((1U << seat.rows) - 1)
                             << (seat.first_of_part() + (seat.col * seat.rows));
  return {seat.rows, seat.row, static_cast<std::uint16_t>(mask)};
}

/// What a block fetches of one operand for each k-block of a tile.
///
/// TMA is slow to fill in zeros, so lines beyond the operand's edge are left out. The stale data
/// in their place reaches only sums that are never stored.
template <int PanelSide = panel_side>
class Slice {
 public:
  __device__ Slice(const Input& input, Sharers sharers, int position, int batch)
      : map_(&input.map), sharers_(sharers), policy_(cache_policy(input.streamed)) {
    const int origin = position * input.tile_extent;
    const int extent = max(0, min(input.tile_extent, input.extent - origin));
    const int first_line = input.slice_lines * sharers.index;
    offset_ = first_line * line_bytes;
    k_major_ = input.k_major;
    corner_ = {k_major_ ? 0 : origin, first_line + (k_major_ ? origin : 0),
               input.batched ? batch : 0};
    if (k_major_) {
      boxes_ = extent > first_line ? 1 : 0;
      bytes_ = extent * line_bytes;
      if (extent < first_line + input.slice_lines) map_ = &input.edge_map;
    } else {
      boxes_ = (extent + PanelSide - 1) / PanelSide;
      bytes_ = boxes_ * PanelSide * line_bytes;
    }
  }

  __device__ void advance(int elements) {
    corner_.inner += k_major_ ? elements : 0;
    corner_.outer += k_major_ ? 0 : elements;
  }

  __device__ void prefetch_map() const { tma_prefetch_map(*map_); }

  __device__ void prefetch() const {
#pragma unroll 1
    for (int box = 0; box < boxes_; ++box) tma_prefetch(*map_, corner_of(box), policy_);
  }

  /// The barrier counts what all the sharers deliver.
  __device__ void load(Address stage, Address barrier) const {
    barrier_expect_bytes(barrier, bytes_);
    load_boxes(stage, barrier);
  }

 protected:
  __device__ void load_boxes(Address stage, Address barrier) const {
#pragma unroll 1
    for (int box = 0; box < boxes_; ++box) {
      const Address to = stage + offset_ + (box * PanelSide * line_bytes);
      if (sharers_.count == 1) {
        tma_load(to, *map_, corner_of(box), barrier, policy_);
      } else {
        tma_multicast(to, *map_, corner_of(box), barrier, policy_, sharers_.mask);
      }
    }
  }

  [[nodiscard]] __device__ Corner corner_of(int box) const {
    return {corner_.inner + (box * PanelSide), corner_.outer, corner_.layer};
  }

  const CUtensorMap* map_;
  Sharers sharers_;
  std::uint64_t policy_;
  Corner corner_;
  int offset_, boxes_, bytes_;
  bool k_major_;
};

/// Keeps one operand's part of the ring full, running ahead of the consumers from tile to tile.
template <class C, class P = Params, class S = Slice<>>
class Producer {
 public:
  /// Needs no barriers, so it overlaps their creation.
  __device__ Producer(const P& params, const Seat& seat, Ring<C> ring, bool of_rows)
      : Producer(params, params.schedule, seat, ring, of_rows) {}

  /// For a schedule that is only known on the device.
  __device__ Producer(const P& params, const Schedule& schedule, const Seat& seat, Ring<C> ring,
                      bool of_rows)
      : params_(params),
        schedule_(schedule),
        seat_(seat),
        input_(params.inputs[of_rows ? 0 : 1]),
        ring_(ring),
        of_rows_(of_rows),
        sharers_(of_rows ? sharers_of_rows(seat) : sharers_of_cols(seat)),
        turn_(seat.worker),
        job_(plan_job()) {
    if (elect_one()) job_.slice.prefetch_map();
    __syncwarp();
  }

  /// Called by one thread.
  __device__ void run() {
    prefetch();
    wait_for_earlier_kernels();
    load_job();
    while (!job_.last) {
      turn_ = schedule_.next_turn(seat_.worker, turn_);
      if constexpr (C::alternates) step_ = -step_;
      job_ = plan_job();
      load_job();
    }
    if (of_rows_ && seat_.size() > 1) outlive_arrivals();
  }

 private:
  struct Job {
    S slice;
    int blocks;
    bool last;
  };

  /// A layer's parameters may list the tiles of groups.
  [[nodiscard]] __device__ const auto& turns() const {
    if constexpr (std::is_same_v<P, Params>) {
      return schedule_;
    } else {
      return params_;
    }
  }

  [[nodiscard]] __device__ Job plan_job() const {
    const auto work = turns().work(seat_.worker, turn_, seat_.part);
    const int position = of_rows_ ? seat_.tile_row(work.row) : seat_.tile_col(work.col);
    S slice(input_, sharers_, position, work.batch);
    if constexpr (!std::is_same_v<P, Params>) slice.fit(params_, seat_, work, of_rows_);
    slice.advance((work.k_begin + (step_ < 0 ? work.k_count - 1 : 0)) * C::block_depth);
    return {slice, work.k_count, turns().is_last(seat_.worker, turn_)};
  }

  /// L2 is coherent, so it may fetch data that an earlier kernel has yet to overwrite.
  __device__ void prefetch() const {
    S slice = job_.slice;
#pragma unroll 1
    for (int left = min(job_.blocks, input_.prefetch_depth * input_.prefetch_spacing);
         left >= input_.prefetch_spacing; left -= input_.prefetch_spacing) {
      slice.prefetch();
      slice.advance(input_.prefetch_spacing * step_);
    }
  }

  __device__ void load_job() {
    const int call_next_at = job_.last ? job_.blocks : 0;
#pragma unroll 1
    for (int left = job_.blocks; left > 0; --left) {
      if (((job_.blocks - left) & (params_.tuning.bunch - 1)) == 0)
        ring_.wait_until_empty(min(left, params_.tuning.bunch) - 1);
      job_.slice.load(of_rows_ ? ring_.rows() : ring_.cols(), ring_.full());
      if (left == call_next_at) let_next_kernel_start();
      job_.slice.advance(step_);
      ring_.advance();
    }
  }

  /// The block must not exit while the rest of its cluster may still signal its barriers.
  __device__ void outlive_arrivals() {
#pragma unroll 1
    for (int stage = 0; stage < params_.tuning.stages; ++stage, ring_.advance())
      ring_.wait_until_empty();
  }

  const P& params_;
  const Schedule& schedule_;
  const Seat& seat_;
  const Input& input_;
  Ring<C> ring_;
  bool of_rows_;
  Sharers sharers_;
  int turn_;
  int step_ = C::block_depth;
  Job job_;
};

}  // namespace matdyno::cuda::hopper
