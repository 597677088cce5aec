#pragma once

#include <memory>

#include "backends/cuda/jit/target.hpp"
#include "backends/gpu/instr/instruction_set.hpp"

namespace matdyno::cuda {

std::unique_ptr<gpu::InstructionSet> make_instruction_set(Target target);

}  // namespace matdyno::cuda
