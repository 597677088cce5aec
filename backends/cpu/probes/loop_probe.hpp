#pragma once

#include <memory>

#include "backends/cpu/probes/catalogue.hpp"
#include "backends/cpu/team.hpp"
#include "device/instruction_facet.hpp"

namespace matdyno::cpu {

/// Runs a row's loop on the first `shape.blocks` members of the team.
std::unique_ptr<Probe> make_loop_probe(Team& team, const Row& row, ProbeShape shape, ProbeCode code,
                                       std::uint64_t seed);

}  // namespace matdyno::cpu
