#pragma once

#include "device/instruction_facet.hpp"
#include "results/records.hpp"
#include "results/task.hpp"

namespace matdyno {

/// The cycles per round of one block of a loaded probe, as the difference between runs of 2N and N
/// iterations.
CaseRecord sample_cycles(Probe& probe, const SweepDefaults& defaults, const Settings& settings);

/// Those cycles, the rate that they give, and the proof.
CaseRecord measure_cell(Probe& probe, const Instruction& instruction, ProbeShape shape,
                        const SweepDefaults& defaults, const Settings& settings);

}  // namespace matdyno
