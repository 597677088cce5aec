#pragma once

// How the kernel that adds up splits shares them out.
namespace matdyno::cuda::hopper {

/// With the most teams, that is one round of loads for a split on every SM.
constexpr int loads_in_flight = 9;
constexpr int most_teams = 16;

/// Team t of a warp adds the splits t, t + teams, ... in order. Then neighbours add in pairs.
constexpr int reducing_teams(int splits) {
  int teams = 1;
  while (teams < most_teams && teams * loads_in_flight < splits) teams *= 2;
  return teams;
}

}  // namespace matdyno::cuda::hopper
