#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/gemm/matrix.hpp"

namespace matdyno::cuda {

/// Copies a matrix of 1-, 2- or 4-byte elements into `to`, one of its `packed` forms, transposing
/// it if `k_major` differs. Lines are filled with zeros up to a multiple of 16 bytes. `source` may
/// have any element's alignment; `target` has 16 bytes'.
void repack(const void* source, const Matrix& from, void* target, const Matrix& to,
            cudaStream_t stream);

}  // namespace matdyno::cuda
