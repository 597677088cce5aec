#pragma once

#include <cuda.h>

#include "backends/cuda/gemm/matrix.hpp"

namespace matdyno::cuda::hopper {

/// What one TMA instruction moves, in elements. Its lines are 32, 64 or 128 bytes, and swizzled.
struct Box {
  int inner, outer;
};

/// Loads beyond the matrix give zeros, and stores beyond it are dropped.
CUtensorMap make_tensor_map(const void* data, const Matrix& matrix, Box box, bool round_to_tf32);

}  // namespace matdyno::cuda::hopper
