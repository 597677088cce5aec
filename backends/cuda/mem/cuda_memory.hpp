#pragma once

#include <memory>

#include "backends/cuda/jit/target.hpp"
#include "device/device.hpp"
#include "suites/mem/backend.hpp"

struct CUstream_st;

namespace matdyno::cuda {

std::unique_ptr<MemoryBackend> make_memory_backend(Device& device, CUstream_st* stream,
                                                   Target target);

}  // namespace matdyno::cuda
