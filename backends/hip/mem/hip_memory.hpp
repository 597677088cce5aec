#pragma once

#include <memory>
#include <vector>

#include "backends/gpu/mem/access_model.hpp"
#include "backends/gpu/mem/memory_probes.hpp"
#include "backends/hip/isa/target.hpp"

namespace matdyno::hip {

std::unique_ptr<gpu::mem::MemoryProbes> make_memory_probes(const Target& target);

/// The lanes of an LDS instruction stand `ways` times their width apart, and so use one in `ways`
/// of the banks, however the chip groups them. Throws `Unsupported` unless that is a power of two.
gpu::mem::AccessPattern pattern_of(const MemoryRow& row, const Target& target, int ways);

gpu::mem::SetGeometry geometry_of(const DeviceInfo& device, const Target& target);
std::vector<CacheReach> caches_of(const DeviceInfo& device, const Target& target);

std::unique_ptr<MemoryBackend> make_memory_backend(gpu::Jit jit, const Target& target);

}  // namespace matdyno::hip
