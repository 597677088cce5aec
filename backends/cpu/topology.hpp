#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace matdyno::cpu {

/// One level of data cache.
struct Cache {
  int level = 0;
  std::int64_t bytes = 0;  ///< Of the instance that serves the first core.
  int line_bytes = 0;
  int instances = 0;  ///< How many the process's CPUs reach.
};

/// The part of the machine that the process's CPU set covers.
struct Topology {
  std::string model;
  /// One CPU of each core, the fastest kind of core first.
  std::vector<int> core_cpus;
  /// Every CPU that is a thread of those cores, whether in the set or not.
  std::vector<int> sibling_cpus;
  int cpu_count = 0;  ///< CPUs in the set, siblings included.
  int packages = 0;
  int memory_nodes = 0;
  std::vector<Cache> caches;  ///< From the first level outwards.
};

/// Reads the topology for the CPU set of the calling thread. Where a control group rations
/// CPU time, it takes only as many cores as can run without being throttled.
Topology read_topology();

}  // namespace matdyno::cpu
