#pragma once

#include <memory>
#include <string>

#include "backends/cuda/jit/target.hpp"
#include "backends/gpu/jit/toolchain.hpp"

namespace matdyno::cuda {

/// Takes the build from the cache, or makes and stores it. Throws what `compile` throws.
gpu::Build build(const std::string& source, Target target, const DiskCache& cache);

/// NVRTC and nvdisasm.
std::unique_ptr<gpu::Toolchain> make_toolchain(Target target);

}  // namespace matdyno::cuda
