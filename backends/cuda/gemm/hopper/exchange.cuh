#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"

// The ways in which blocks add up a tile whose k they have shared. A warp's sums always go to the
// warp of the same number, in the order of the registers.
namespace matdyno::cuda::hopper {

/// A thread's sums as vectors of 16 bytes.
template <class C>
struct SumVector {
  static constexpr int width = sizeof(uint4) / sizeof(typename C::Sum);
  static constexpr int count = C::sum_count / width;

  __device__ static uint4 of(const C::Sums& sums, int index) {
    SumVector vector;
#pragma unroll
    for (int j = 0; j < width; ++j) vector.at[j] = sums[(width * index) + j];
    return bits_as<uint4>(vector);
  }

  __device__ static void add(C::Sums& sums, int index, uint4 bits) {
    const auto vector = bits_as<SumVector>(bits);
#pragma unroll
    for (int j = 0; j < width; ++j) sums[(width * index) + j] += vector.at[j];
  }

  C::Sum at[width];
};

/// Carries one warp's sums from a helper to the tile's owner, through L2.
template <class C>
class Slot {
  using Vector = SumVector<C>;

 public:
  __device__ Slot(const Exchange& exchange, const Seat& seat, int piece, int warp, int lane)
      : lane_(lane) {
    const int slot = (((piece * seat.size()) + seat.rank()) * C::consumer_warps) + warp;
    flag_ = exchange.flags + slot;
    vectors_ = static_cast<uint4*>(exchange.sums) + (slot * Vector::count * warp_threads) + lane;
  }

  __device__ void send(const C::Sums& sums) const {
#pragma unroll
    for (int i = 0; i < Vector::count; ++i) vectors_[i * warp_threads] = Vector::of(sums, i);
    __syncwarp();
    if (lane_ == 0) store_release(flag_, 1);
    __syncwarp();
  }

  /// Lowers the flag again for the next launch.
  __device__ void add_to(C::Sums& sums) const {
    // The vote shows the compiler that the warp stays together.
    while (!__all_sync(~0U, load_acquire(flag_) != 0)) {
    }
    if (lane_ == 0) *flag_ = 0;
#pragma unroll
    for (int i = 0; i < Vector::count; ++i)
      Vector::add(sums, i, load_from_l2(vectors_ + (i * warp_threads)));
  }

 private:
  std::uint32_t* flag_;
  uint4* vectors_;
  int lane_;
};

/// Adds the parts of a cluster in order, in the stages that its only tile has left free. The parts
/// take turns at the warps' sums. Returns whether this warp has the totals.
template <class C>
__device__ bool join_parts(typename C::Sums& sums, const Seat& seat, Address stages,
                           Address barrier, int warp, bool has_output) {
  using Vector = SumVector<C>;
  constexpr int line = warp_threads * sizeof(uint4);
  constexpr int warp_bytes = Vector::count * line;
  // Dividing is too slow, and the numbers are small.
  int owner = warp;
  while (owner >= seat.parts) owner -= seat.parts;
  const bool receives = has_output && owner == seat.part;
  if (receives && elect_one()) {
    barrier_init(barrier, 1);
    barrier_expect_bytes(barrier, (seat.parts - 1) * warp_bytes);
    publish_barriers();
  }
  __syncwarp();
  meet_cluster();
  if (!has_output) return false;

  const Address first = stages + ((warp - owner) * warp_bytes) + (unhoisted_lane() * sizeof(uint4));
  const Address own = first + (seat.part * warp_bytes);
  if (!receives) {
    const int rank = (owner * seat.size()) + seat.rank();
    const Address to = address_in_block(own, rank);
    const Address counter = address_in_block(barrier, rank);
#pragma unroll
    for (int i = 0; i < Vector::count; ++i)
      send_vector(to + (i * line), Vector::of(sums, i), counter);
    return false;
  }

#pragma unroll
  for (int i = 0; i < Vector::count; ++i) store_shared(own + (i * line), Vector::of(sums, i));
#pragma unroll
  for (auto& sum : sums) sum = 0;
  barrier_wait_for_cluster(barrier);
#pragma unroll 1
  for (int part = 0; part < seat.parts; ++part) {
#pragma unroll
    for (int i = 0; i < Vector::count; ++i)
      Vector::add(sums, i, load_shared_vector(first + (part * warp_bytes) + (i * line)));
  }
  __syncwarp();
  if (elect_one()) barrier_destroy(barrier);
  __syncwarp();
  return true;
}

}  // namespace matdyno::cuda::hopper
