#include "backends/cpu/affinity.hpp"

#include <string>

#include "matdyno/error.hpp"

namespace matdyno::cpu {
namespace {

thread_local bool pinned = false;

}  // namespace

CpuMask mask_of(int cpu) {
  CpuMask mask{};
  CPU_SET_S(static_cast<std::size_t>(cpu), sizeof mask, mask.data());
  return mask;
}

AffinityScope::AffinityScope() : was_pinned_(pinned) {
  sched_getaffinity(0, sizeof before_, before_.data());
}

AffinityScope::AffinityScope(int cpu) : AffinityScope() {
  const CpuMask mask = mask_of(cpu);
  if (sched_setaffinity(0, sizeof mask, mask.data()) != 0) {
    throw DeviceError("cannot pin a thread to CPU " + std::to_string(cpu));
  }
  pinned = true;
}

AffinityScope::~AffinityScope() {
  sched_setaffinity(0, sizeof before_, before_.data());
  pinned = was_pinned_;
}

bool is_pinned() { return pinned; }

}  // namespace matdyno::cpu
