#pragma once

#include <string>
#include <vector>

#include "backends/cpu/team.hpp"
#include "core/shared_library.hpp"

namespace matdyno::cpu {

/// Loads a rival library with one thread for each member of the team, and OpenMP's threads pinned
/// to the team's CPUs. The user's own thread settings are overridden: the CPU set decides.
/// The calling thread must not be pinned, as the libraries count the CPUs that it may use.
SharedLibrary load_threaded_library(const std::vector<std::string>& names, const Team& team);

}  // namespace matdyno::cpu
