#pragma once

#include <memory>

#include "backends/cuda/device/cuda_device.hpp"

namespace matdyno::cuda {

/// Launches between two kernels that read every SM's timer and cycle counter, so that the time and
/// the clock are those of the very same work, whoever wrote it.
std::unique_ptr<Batch> make_batch(CudaDevice& device, const Launch& launch, int count,
                                  Batching batching);

}  // namespace matdyno::cuda
