#pragma once

#include <type_traits>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/rally.cuh"
#include "backends/cuda/gemm/hopper/ring.cuh"
#include "backends/cuda/gemm/hopper/slice.cuh"

namespace matdyno::cuda::hopper {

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
        sharers_(sharers_of(seat, of_rows)),
        turn_(seat.worker),
        job_(plan_first_job()) {
    job_.slice.prefetch_last_map();
  }

  /// Called by one thread.
  __device__ void run() {
    constexpr bool rallies = can_rally(C::tile, C::is_layer);
    prefetch();
    load_job<true>();
    for (int wave = 1; !job_.last; ++wave) {
      turn_ = schedule_.next_turn(seat_.worker, turn_);
      if constexpr (C::alternates) step_ = -step_;
      if (rallies && of_rows_ && seat_.rank() == 0)
        attend_rally(params_.rallies, params_.rally_arrivals, schedule_.workers, wave);
      job_ = plan_job();
      load_job<false>();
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

  [[nodiscard]] __device__ Job plan_first_job() const {
    if constexpr (!std::is_same_v<P, Params>) {
      if constexpr (C::is_layer) {
        if (params_.is_grouped()) return plan_job();
      }
      const Opening& first = params_.openings[(seat_.worker * seat_.parts) + seat_.part];
      const Work work{.row = first.row,
                      .col = first.col,
                      .batch = first.batch,
                      .k_begin = first.k_begin,
                      .k_count = first.k_count};
      return job_of(decltype(params_.work(0, 0, 0)){work}, first.last);
    }
    return plan_job();
  }

  [[nodiscard]] __device__ Job plan_job() const {
    return job_of(turns().work(seat_.worker, turn_, seat_.part),
                  turns().is_last(seat_.worker, turn_));
  }

  template <class AnyWork>
  [[nodiscard]] __device__ Job job_of(const AnyWork& work, bool last) const {
    const int position = of_rows_ ? seat_.tile_row(work.row) : seat_.tile_col(work.col);
    S slice(input_, sharers_, position, work.batch);
    if constexpr (C::is_layer) slice.fit(params_, seat_, work, of_rows_);
    slice.advance((work.k_begin + (step_ < 0 ? work.k_count - 1 : 0)) * C::block_depth);
    return {slice, work.k_count, last};
  }

  /// L2 is coherent, so it may fetch data that an earlier kernel has yet to overwrite.
  __device__ void prefetch() const {
    if (input_.prefetch_depth == 0) return;
    S slice = job_.slice;
#pragma unroll 1
    for (int left = min(job_.blocks, input_.prefetch_depth * input_.prefetch_spacing);
         left >= input_.prefetch_spacing; left -= input_.prefetch_spacing) {
      slice.prefetch();
      slice.advance(input_.prefetch_spacing * step_);
    }
  }

  /// One thread's instructions set the pace of small tiles, so each kind of slice has its own loop.
  template <bool IsFirst>
  __device__ void load_job() {
    const auto load_all = [&](auto shared) {
      job_.slice.is_one_box() ? load_blocks<IsFirst, shared, true>()
                              : load_blocks<IsFirst, shared, false>();
    };
    job_.slice.is_shared() ? load_all(std::true_type{}) : load_all(std::false_type{});
  }

  template <bool IsFirst, bool Shared, bool OneBox>
  __device__ void load_blocks() {
    S& slice = job_.slice;
    const int call_next_at = job_.last ? job_.blocks : 0;
    int left = job_.blocks;
#pragma unroll 1
    do {
      ring_.wait_until_bunch_is_empty(params_.tuning.bunch);
      slice.announce(ring_.full());
      // Here nothing is left to work out.
      if (IsFirst && left == job_.blocks) wait_for_earlier_kernels();
      const Address stage = of_rows_ ? ring_.rows() : ring_.cols();
      OneBox ? slice.load_one_box(stage, ring_.full(), Shared)
             : slice.load(stage, ring_.full(), Shared);
      if (left == call_next_at) let_next_kernel_start();
      slice.advance(step_);
      ring_.advance();
    } while (--left > 0);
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
