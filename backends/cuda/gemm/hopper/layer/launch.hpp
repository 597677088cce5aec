#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>

#include "backends/cuda/gemm/hopper/layer/params.hpp"
#include "backends/cuda/gemm/hopper/plan.hpp"

namespace matdyno::cuda::hopper {

const void* layer_kernel(Math math, Tile tile, bool is_short);

/// Completes the parameters of a plain product. With groups, it enqueues the listing of their
/// tiles.
void add_layer(LayerParams& params, const GemmProblem& problem, const Plan& plan,
               const GroupCut& cut, const GemmOperands& operands, std::byte* workspace,
               cudaStream_t stream);

}  // namespace matdyno::cuda::hopper
