#pragma once

#include <optional>

#include "backends/cpu/team.hpp"

namespace matdyno::cpu {

/// How many whole cores the team works like, if that is clearly fewer than its size in each of
/// `attempts` tries. A hypervisor can present the two threads of a core as two cores; each then
/// gets half of its FMA pipes when both are busy.
std::optional<double> real_cores_if_fewer(Team& team, int attempts);

}  // namespace matdyno::cpu
