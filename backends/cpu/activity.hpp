#pragma once

#include <filesystem>
#include <vector>

namespace matdyno::cpu {

/// How much time some CPUs and this process have worked, up to one moment.
struct Activity {
  double at_s = 0;
  double cpus_s = 0;  ///< Includes what a hypervisor gave to other guests.
  double own_s = 0;
};

Activity read_activity(const std::vector<int>& cpus,
                       const std::filesystem::path& statistics = "/proc/stat");

/// Whether others worked on those CPUs between the two moments by enough to disturb a measurement.
bool others_were_busy(const Activity& before, const Activity& after, int cpu_count);

/// Returns once every other thread of this process sleeps, or after half a second. The threads of
/// a library spin for a while after each call, and would slow whatever is timed next.
void wait_for_sleeping_threads();

}  // namespace matdyno::cpu
