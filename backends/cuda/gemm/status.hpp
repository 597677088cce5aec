#pragma once

#include <cuda_runtime_api.h>

#include <string>

#include "matdyno/error.hpp"

namespace matdyno::cuda {

inline void require_success(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  throw DeviceError(std::string("cannot ") + action + ": " + cudaGetErrorString(status));
}

}  // namespace matdyno::cuda
