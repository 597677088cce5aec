#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/cpu/chip.hpp"
#include "backends/cpu/team.hpp"
#include "device/instruction_facet.hpp"

namespace matdyno::cpu {

/// The catalogue as it stands on this processor. `chip` is null when its limits are unknown.
std::vector<Instruction> list_instructions(const Chip* chip);

/// The machine code of a probe, whether or not this processor can run it.
std::string probe_listing(const Instruction& instruction, int ilp);

std::unique_ptr<InstructionFacet> make_instruction_facet(Team& team, const Chip* chip);

}  // namespace matdyno::cpu
