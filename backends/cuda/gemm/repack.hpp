#pragma once

#include <cuda_runtime_api.h>

#include "backends/cuda/gemm/matrix.hpp"
#include "backends/gpu/gemm/tiled_args.hpp"

namespace matdyno::cuda {

/// Copies a matrix of elements into `to`, one of its `packed` forms, transposing
/// it (up to 4-byte elements) if `k_major` differs. Lines are filled with zeros up to a multiple of
/// 16 bytes. `source` may have any element's alignment; `target` has 16 bytes'.
void repack(const void* source, const Matrix& from, void* target, const Matrix& to,
            cudaStream_t stream, gpu::Condition condition);

}  // namespace matdyno::cuda
