#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"

namespace matdyno::cuda::hopper {

/// Carries one warp's sums from a helper to the same warp of the tile's owner, through L2 and in
/// the order of the registers.
template <class C>
class Slot {
 public:
  __device__ Slot(const Exchange& exchange, const Seat& seat, int piece, int warp, int lane)
      : lane_(lane) {
    const int slot = (((piece * seat.size()) + seat.rank()) * C::consumer_warps) + warp;
    flag_ = exchange.flags + slot;
    quads_ = static_cast<uint4*>(exchange.sums) + (slot * quad_count * warp_threads) + lane;
  }

  __device__ void send(const C::Sums& sums) const {
#pragma unroll
    for (int i = 0; i < quad_count; ++i) {
      const Quad quad{{sums[4 * i], sums[(4 * i) + 1], sums[(4 * i) + 2], sums[(4 * i) + 3]}};
      quads_[i * warp_threads] = bits_as<uint4>(quad);
    }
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
    for (int i = 0; i < quad_count; ++i) {
      const auto quad = bits_as<Quad>(load_from_l2(quads_ + (i * warp_threads)));
#pragma unroll
      for (int j = 0; j < 4; ++j) sums[(4 * i) + j] += quad.sums[j];
    }
  }

 private:
  struct Quad {
    C::Sum sums[4];
  };
  static constexpr int quad_count = C::sum_count / 4;

  std::uint32_t* flag_;
  uint4* quads_;
  int lane_;
};

}  // namespace matdyno::cuda::hopper
