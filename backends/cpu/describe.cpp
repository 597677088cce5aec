#include "backends/cpu/describe.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/utsname.h>

#include <algorithm>
#include <cmath>
#include <fstream>

#include "backends/cpu/affinity.hpp"
#include "backends/cpu/cgroup.hpp"
#include "backends/cpu/clock.hpp"
#include "backends/cpu/probes/limits.hpp"
#include "backends/cpu/probes/real_cores.hpp"

namespace matdyno::cpu {
namespace {

/// Virtual machines state no top clock, and some drivers leave the boost out of theirs.
void add_top_clock(int cpu, DeviceInfo& info) {
  double stated_khz = 0;
  std::ifstream(fmt::format("/sys/devices/system/cpu/cpu{}/cpufreq/cpuinfo_max_freq", cpu)) >>
      stated_khz;
  const AffinityScope pin(cpu);
  std::vector<double> readings(1000);
  std::ranges::generate(readings, read_clock_hz);
  const Clock seen = infer_clock(readings);
  const bool stated = stated_khz * 1e3 * (1 + seen.uncertainty) >= seen.hz;
  info.top_clock_hz = stated ? stated_khz * 1e3 : std::round(seen.hz / 1e7) * 1e7;
  info.properties["top_clock_source"] = stated ? "kernel" : "inferred on one core";
}

/// The table's rates, without those of units that this machine has switched off.
std::vector<UnitRate> rates_of(const Chip& chip) {
  std::vector<UnitRate> rates;
  for (const Chip::Rate& rate : chip.rates) {
    if (rate.fma_per_cycle > 0 && widest_row(rate.matrix, rate.type) != nullptr) {
      rates.push_back({rate.matrix ? "matrix" : "fma", std::string(rate.type), rate.fma_per_cycle});
    }
  }
  return rates;
}

bool cores_differ(Team& team) {
  std::vector<CoreIdentity> cores(team.size());
  team.run([&](int member) { cores[member] = identify_core(); });
  return std::ranges::count(cores, cores.front()) != team.size();
}

std::string why_cores_fall_short(Team& team) {
  if (cores_differ(team)) return "the cores are of different kinds, and the limit is the fastest's";
  const auto real = under_hypervisor() ? real_cores_if_fewer(team, 16) : std::nullopt;
  if (!real) return {};
  return fmt::format("the {} virtual cores share physical ones, and together work like {:.1f}",
                     team.size(), *real);
}

void add_properties(const Topology& topology, const Chip* chip, Json& properties) {
  utsname system{};
  uname(&system);
  properties["packages"] = topology.packages;
  properties["memory_nodes"] = topology.memory_nodes;
  properties["cpus_in_set"] = topology.cpu_count;
  properties["cpus_used"] = fmt::format("{}", fmt::join(topology.core_cpus, ","));
  if (const auto quota = cpu_quota()) properties["cpu_quota"] = *quota;
  properties["features"] = fmt::format("{}", fmt::join(feature_names(), " "));
  properties["virtual"] = under_hypervisor();
  properties["kernel"] = system.release;
  properties["limits_source"] = chip != nullptr ? chip->source : "none: this chip is not listed";
}

std::string arch_of(const Chip* chip) {
  if (chip != nullptr) return std::string(chip->name);
  const CoreIdentity core = identify_core();
  return fmt::format("{}-{:x}-{:x}", core.vendor.empty() ? "unknown" : core.vendor, core.family,
                     core.model);
}

}  // namespace

DeviceInfo describe(const Topology& topology, const Chip* chip, Team& team) {
  DeviceInfo info{.id = "cpu",
                  .name = topology.model.empty() ? arch_of(chip) : topology.model,
                  .arch = arch_of(chip),
                  .units = team.size(),
                  .unit_name = "core",
                  .memory_bytes = memory_room().total_bytes};
  for (const Cache& cache : topology.caches) {
    info.caches.push_back({fmt::format("L{}", cache.level), cache.bytes});
    info.last_level_cache_bytes = cache.bytes * cache.instances;
  }
  if (chip != nullptr) info.rates = rates_of(*chip);
  add_properties(topology, chip, info.properties);
  add_top_clock(team.cpus().front(), info);
  if (const std::string why = why_cores_fall_short(team); !why.empty()) {
    info.properties["limit_is_ceiling"] = why;
  }
  return info;
}

}  // namespace matdyno::cpu
