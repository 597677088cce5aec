#pragma once

#include <cstdint>

#include "backends/cuda/gemm/streaming/instructions.cuh"

namespace matdyno::cuda::streaming {

/// See `StandbyGemm`.
__device__ inline bool is_called_off(const std::uint32_t* wanted) {
  if (wanted == nullptr) return false;
  follow_earlier_kernels();
  return read(wanted) == 0;
}

}  // namespace matdyno::cuda::streaming
