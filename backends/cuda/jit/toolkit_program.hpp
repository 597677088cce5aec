#pragma once

#include "backends/gpu/jit/tools.hpp"

namespace matdyno::cuda {

/// nvdisasm, cuobjdump and ptxas.
inline constexpr gpu::Tools toolkit_programs{"the CUDA toolkit", MATDYNO_CUDA_PROGRAMS};

}  // namespace matdyno::cuda
