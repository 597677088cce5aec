#pragma once

#include "backends/cuda/jit/target.hpp"
#include "backends/gpu/jit/programs.hpp"

struct CUstream_st;

namespace matdyno::cuda {

/// Cubins are loaded into the calling thread's current context. `stream` is the one on which
/// `device` orders its work.
gpu::Jit make_jit(Device& device, CUstream_st* stream, Target target);

}  // namespace matdyno::cuda
