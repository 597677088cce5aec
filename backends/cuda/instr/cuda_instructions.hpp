#pragma once

#include <memory>

#include "backends/cuda/jit/target.hpp"
#include "device/device.hpp"
#include "device/instruction_facet.hpp"

struct CUstream_st;

namespace matdyno::cuda {

/// `stream` is the one on which `device` orders its work.
std::unique_ptr<InstructionFacet> make_instruction_facet(Device& device, CUstream_st* stream,
                                                         Target target);

}  // namespace matdyno::cuda
