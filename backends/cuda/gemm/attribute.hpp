#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/gemm/status.hpp"

namespace matdyno::cuda {

/// Of the device that is current on this thread.
inline int current_attribute(cudaDeviceAttr which) {
  int device = 0;
  int value = 0;
  require_success(cudaGetDevice(&device), "find the current device");
  require_success(cudaDeviceGetAttribute(&value, which, device), "query the device");
  return value;
}

inline double peak_memory_bytes_per_s() {
  const double transfers_per_s = 2e3 * current_attribute(cudaDevAttrMemoryClockRate);
  return transfers_per_s * current_attribute(cudaDevAttrGlobalMemoryBusWidth) / 8;
}

}  // namespace matdyno::cuda
