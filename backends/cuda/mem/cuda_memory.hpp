#pragma once

#include <memory>

#include "backends/cuda/jit/target.hpp"
#include "backends/gpu/mem/memory_probes.hpp"

namespace matdyno::cuda {

std::unique_ptr<gpu::mem::MemoryProbes> make_memory_probes(Target target);

std::unique_ptr<MemoryBackend> make_memory_backend(gpu::Jit jit, Target target);

}  // namespace matdyno::cuda
