#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/tile.hpp"

namespace matdyno::cuda::hopper {

/// A thread's position in the ring of stages. A stage's `full` barrier counts the bytes that TMA
/// delivers. Its `empty` barrier counts the consumer warps of the whole cluster, because a
/// multicast overwrites the stage in other blocks too. Its `turned` barrier counts the turners.
template <class C>
class Ring {
 public:
  __device__ Ring(Address shared, int stages) : shared_(shared), stages_(stages) {}

  __device__ Ring(Address shared, const Tuning& tuning) : Ring(shared, tuning.stages) {
    if constexpr (C::takes_col_panels && C::cols % panel_side != 0)
      stage_bytes_ = tuning.stage_bytes;
  }

  /// Called by one thread of each consumer warp.
  __device__ void create_barriers(int warp, int cluster_size, int loaders = producer_warps) const {
#pragma unroll 1
    for (int stage = warp; stage < stages_; stage += C::consumer_warps) {
      barrier_init(full_at(stage), loaders);
      barrier_init(empty_at(stage), C::consumer_warps * cluster_size);
      if constexpr (C::turner_warps > 0) barrier_init(full_at(stage) + to_turned, C::turner_warps);
    }
    publish_barriers();
  }

  [[nodiscard]] __device__ Address shared() const { return shared_; }
  [[nodiscard]] __device__ int stage() const { return stage_; }
  [[nodiscard]] __device__ Address full() const { return full_at(stage_); }
  [[nodiscard]] __device__ Address empty() const { return empty_at(stage_); }
  [[nodiscard]] __device__ Address turned() const { return full() + to_turned; }
  [[nodiscard]] __device__ Address rows() const {
    return shared_ + C::stages_offset + (stage_ * stage_bytes_);
  }
  [[nodiscard]] __device__ Address cols() const { return rows() + (C::rows * line_bytes); }

  [[nodiscard]] __device__ bool is_full() const { return barrier_test(full(), lap_); }
  __device__ void wait_until_full() const { barrier_wait(full(), lap_); }
  __device__ void wait_until_ready(const Squares& to_turn) const {
    barrier_wait(full() + (C::turner_warps > 0 && to_turn.end > 0 ? to_turned : 0), lap_);
  }
  __device__ void wait_until_empty() const { barrier_wait(empty(), lap_ ^ 1U); }

  /// The ring is cut into bunches of a power of two of stages, which come free in order.
  __device__ void wait_until_bunch_is_empty(int bunch) const {
    barrier_wait(empty_at(min(stage_ | (bunch - 1), stages_ - 1)), lap_ ^ 1U);
  }

  __device__ void advance() {
    if (++stage_ == stages_) {
      stage_ = 0;
      lap_ ^= 1U;
    }
  }

 private:
  static constexpr Address to_turned = 16 * max_stages;

  [[nodiscard]] __device__ Address full_at(int stage) const { return shared_ + (8 * stage); }
  [[nodiscard]] __device__ Address empty_at(int stage) const { return full_at(max_stages + stage); }

  Address shared_;
  int stages_;
  int stage_bytes_ = C::stage_bytes;
  int stage_ = 0;
  std::uint32_t lap_ = 0;
};

/// Calls `add_block` `blocks` times. `meanwhile(done)` is called after the first, and returns how
/// many should be done before its next call.
template <class Meanwhile, class AddBlock>
__device__ void with_pauses(int blocks, Meanwhile meanwhile, AddBlock add_block) {
  int done = 0;
  int pause = 1;
#pragma unroll 1
  do {
#pragma unroll 1
    do {
      add_block();
    } while (++done < pause);
    pause = meanwhile(done);
  } while (done < blocks);
}

/// A consumer warp's place in the ring.
template <class C>
class RingReader {
 protected:
  static constexpr Address no_stage = 0;

  __device__ RingReader(Ring<C> ring, const Seat& seat, int lane)
      : ring_(ring),
        lane_(lane),
        signals_(lane >= seat.first_of_part() && lane < seat.first_of_part() + seat.size()) {}

  /// Lane i tells the cluster's block i.
  __device__ void release(Address empty) const {
    barrier_arrive_at(empty, lane_, signals_ && empty != no_stage);
  }

  Ring<C> ring_;
  int lane_;
  bool signals_;
};

}  // namespace matdyno::cuda::hopper
