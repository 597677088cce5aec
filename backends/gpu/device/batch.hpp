#pragma once

#include <memory>

#include "backends/gpu/device/gpu_device.hpp"

namespace matdyno::gpu {

/// Launches between two kernels that read the units' timers and cycle counters, so that the time
/// and the clock are those of the very same work, whoever wrote it.
std::unique_ptr<Batch> make_batch(GpuDevice& device, const Launch& launch, int count,
                                  Batching batching);

}  // namespace matdyno::gpu
