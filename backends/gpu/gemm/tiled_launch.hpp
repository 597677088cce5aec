#pragma once

#include "backends/gpu/gemm/tiled_args.hpp"
#include "matdyno/gemm_problem.hpp"

namespace matdyno::gpu {

/// Enqueues `kernel` on `stream`, a cudaStream_t or hipStream_t; with HIP, the caller asks for
/// errors. With more than one split of k, `partials` holds `partial_bytes`, and a second kernel
/// adds the partial sums in a fixed order.
void launch_tiled(const TiledKernel& kernel, const GemmProblem& problem,
                  const GemmOperands& operands, int splits, void* partials, void* stream,
                  Condition condition = {});

/// For a plain problem and several splits: leaves it to the caller to add the partial sums, which
/// are batch × splits × m × `partial_ld`.
void launch_tiled_parts(const TiledKernel& kernel, const GemmProblem& problem,
                        const GemmOperands& operands, int splits, void* partials, void* stream,
                        Condition condition);

}  // namespace matdyno::gpu
