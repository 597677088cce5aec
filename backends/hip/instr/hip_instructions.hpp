#pragma once

#include <memory>

#include "backends/gpu/instr/instruction_set.hpp"
#include "backends/hip/isa/target.hpp"

namespace matdyno::hip {

std::unique_ptr<gpu::InstructionSet> make_instruction_set(const Target& target, bool has_rocwmma);

/// The ILPs, warps and lengths of a sweep on one unit.
SweepDefaults sweep_defaults_for(const Target& target);

}  // namespace matdyno::hip
