#pragma once

#include <cuda.h>

#include <cstdint>

#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/tile.hpp"
#include "backends/cuda/gemm/matrix.hpp"

namespace matdyno::cuda::hopper {

/// What one TMA instruction moves, in elements.
struct Box {
  int inner, outer;
  /// 32, 64 or 128 bytes, which is then how far apart its lines lie in shared memory. Or zero.
  int swizzle = line_bytes;

  bool operator==(const Box&) const = default;
};

/// On `vector_bytes`.
bool is_aligned(const void* pointer);

/// Loads beyond the matrix give zeros, and stores beyond it are dropped.
CUtensorMap make_tensor_map(const void* data, const Matrix& matrix, Box box, bool round_to_tf32);

/// Lets TMA store the output if it can. See `Plan::stages_transposed`.
void set_output(Params& params, const Output& output, std::int64_t layers, Tile tile,
                bool may_stage_transposed = false);

}  // namespace matdyno::cuda::hopper
