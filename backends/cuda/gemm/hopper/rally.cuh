#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"

namespace matdyno::cuda::hopper {

/// Called by one producer of each cluster before its tile of `wave`. See `Rallies`.
__device__ inline void attend_rally(const Rallies& rallies, std::uint32_t* arrivals, int workers,
                                    int wave) {
  constexpr int patience_cycles = 40'000;
  const int rally = wave >> rallies.wave_bits;
  if (rally > rallies.count || rally << rallies.wave_bits != wave) return;
  // The last arrival of all leaves zero for the next launch.
  atomicInc(arrivals, (rallies.count * workers) - 1);
  // Blocks that other kernels keep from starting must not be waited for.
  const auto start = static_cast<std::uint32_t>(clock());
  while (static_cast<std::uint32_t>(clock()) - start < patience_cycles) {
    const auto arrived = static_cast<int>(load_acquire(arrivals));
    if (arrived == 0 || arrived >= rally * workers) return;
  }
}

}  // namespace matdyno::cuda::hopper
