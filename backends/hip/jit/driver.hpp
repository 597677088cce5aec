#pragma once

#include "backends/gpu/jit/programs.hpp"
#include "backends/gpu/runtime.hpp"
#include "backends/hip/isa/target.hpp"

namespace matdyno::hip {

/// Code objects are loaded for the calling thread's current device. `stream` is the one on which
/// `device` orders its work.
gpu::Jit make_jit(Device& device, hipStream_t stream, const Target& target);

}  // namespace matdyno::hip
