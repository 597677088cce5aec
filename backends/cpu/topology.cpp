#include "backends/cpu/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>

#include "backends/cpu/cgroup.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cpu {
namespace {

using Machine = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using CpuSet = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

CpuSet make_cpu_set() { return {hwloc_bitmap_alloc(), hwloc_bitmap_free}; }

Machine load_machine() {
  // The plug-ins find GPUs, and to do so would load their drivers into this process.
  setenv("HWLOC_PLUGINS_PATH", "", 1);
  hwloc_topology_t handle = nullptr;
  if (hwloc_topology_init(&handle) != 0) throw DeviceError("hwloc could not start");
  Machine machine(handle, hwloc_topology_destroy);
  // Siblings outside the cgroup still compete for our cores, so they are wanted. The x86 back end
  // is kept from moving this thread over CPUs that are not ours.
  hwloc_topology_set_flags(
      handle, HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED | HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING);
  if (hwloc_topology_load(handle) != 0) throw DeviceError("hwloc could not read the CPU topology");
  return machine;
}

std::vector<hwloc_obj_t> objects_touching(hwloc_topology_t machine, hwloc_const_cpuset_t cpus,
                                          hwloc_obj_type_t type) {
  std::vector<hwloc_obj_t> found;
  for (hwloc_obj_t object = nullptr;
       (object = hwloc_get_next_obj_by_type(machine, type, object)) != nullptr;) {
    if (hwloc_bitmap_intersects(object->cpuset, cpus) != 0) found.push_back(object);
  }
  return found;
}

/// Higher for faster kinds of core.
int kind_of(hwloc_topology_t machine, int cpu) {
  const CpuSet only = make_cpu_set();
  hwloc_bitmap_only(only.get(), static_cast<unsigned>(cpu));
  return hwloc_cpukinds_get_by_cpuset(machine, only.get(), 0);
}

hwloc_const_cpuset_t siblings_of(hwloc_topology_t machine, int cpu) {
  hwloc_obj_t thread = hwloc_get_pu_obj_by_os_index(machine, static_cast<unsigned>(cpu));
  hwloc_obj_t core = hwloc_get_ancestor_obj_by_type(machine, HWLOC_OBJ_CORE, thread);
  return core != nullptr ? core->cpuset : thread->cpuset;
}

std::vector<int> choose_cores(hwloc_topology_t machine, hwloc_const_cpuset_t allowed) {
  std::vector<int> chosen;
  for (hwloc_obj_t thread : objects_touching(machine, allowed, HWLOC_OBJ_PU)) {
    // Threads come core by core.
    if (chosen.empty() ||
        hwloc_bitmap_isset(siblings_of(machine, chosen.back()), thread->os_index) == 0) {
      chosen.push_back(static_cast<int>(thread->os_index));
    }
  }
  if (chosen.empty()) throw DeviceError("hwloc finds none of this process's CPUs");
  std::ranges::stable_sort(chosen, std::greater{}, [&](int cpu) { return kind_of(machine, cpu); });
  if (const auto quota = cpu_quota()) {
    chosen.resize(std::clamp<std::size_t>(static_cast<std::size_t>(*quota), 1, chosen.size()));
  }
  return chosen;
}

void add_caches(hwloc_topology_t machine, hwloc_const_cpuset_t cpus, Topology& topology) {
  hwloc_obj_t first =
      hwloc_get_pu_obj_by_os_index(machine, static_cast<unsigned>(topology.core_cpus.front()));
  for (hwloc_obj_t above = first; above != nullptr; above = above->parent) {
    if (hwloc_obj_type_is_dcache(above->type) == 0) continue;
    topology.caches.push_back(
        {.level = static_cast<int>(above->attr->cache.depth),
         .bytes = static_cast<std::int64_t>(above->attr->cache.size),
         .line_bytes = static_cast<int>(above->attr->cache.linesize),
         .instances = static_cast<int>(objects_touching(machine, cpus, above->type).size())});
  }
}

std::string model_of(hwloc_topology_t machine, const std::vector<hwloc_obj_t>& packages) {
  hwloc_obj_t holder = packages.empty() ? hwloc_get_root_obj(machine) : packages.front();
  const char* model = hwloc_obj_get_info_by_name(holder, "CPUModel");
  const std::string text = model != nullptr ? model : "";
  return text.substr(0, text.find_last_not_of(' ') + 1);
}

}  // namespace

Topology read_topology() {
  const Machine machine = load_machine();
  const CpuSet allowed = make_cpu_set();
  hwloc_get_cpubind(machine.get(), allowed.get(), HWLOC_CPUBIND_THREAD);

  Topology topology{.core_cpus = choose_cores(machine.get(), allowed.get()),
                    .cpu_count = hwloc_bitmap_weight(allowed.get())};
  const CpuSet cpus = make_cpu_set();
  for (const int cpu : topology.core_cpus) {
    hwloc_bitmap_or(cpus.get(), cpus.get(), siblings_of(machine.get(), cpu));
  }
  for (hwloc_obj_t thread : objects_touching(machine.get(), cpus.get(), HWLOC_OBJ_PU)) {
    topology.sibling_cpus.push_back(static_cast<int>(thread->os_index));
  }
  add_caches(machine.get(), cpus.get(), topology);
  const auto packages = objects_touching(machine.get(), cpus.get(), HWLOC_OBJ_PACKAGE);
  topology.model = model_of(machine.get(), packages);
  topology.packages = static_cast<int>(packages.size());
  topology.memory_nodes =
      static_cast<int>(objects_touching(machine.get(), cpus.get(), HWLOC_OBJ_NUMANODE).size());
  return topology;
}

}  // namespace matdyno::cpu
