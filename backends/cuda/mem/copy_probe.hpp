#pragma once

#include <memory>

#include "backends/cuda/mem/catalogue.hpp"
#include "backends/gpu/mem/access_model.hpp"
#include "backends/gpu/mem/rig.hpp"

namespace matdyno::cuda::mem {

/// `ring` is what copies find in global memory. It is drawn on first use, and outlives the probe.
std::unique_ptr<Probe> make_copy_probe(gpu::mem::Rig& rig, gpu::Loaded loaded, const Row& row,
                                       AccessShape shape, gpu::mem::Words& ring,
                                       std::uint64_t seed);

}  // namespace matdyno::cuda::mem
