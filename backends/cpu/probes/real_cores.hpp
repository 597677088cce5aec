#pragma once

#include "backends/cpu/team.hpp"

namespace matdyno::cpu {

/// How many whole cores the team works like. A hypervisor can present the two threads of a core as
/// two cores; each then gets half of its FMA pipes when both are busy.
double count_real_cores(Team& team);

}  // namespace matdyno::cpu
