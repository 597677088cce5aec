#pragma once

#include <sched.h>

#include <array>

namespace matdyno::cpu {

/// Room for the 8192 CPUs that Linux can be configured for.
using CpuMask = std::array<cpu_set_t, 8>;

CpuMask mask_of(int cpu);

/// Gives the calling thread its CPU set back when the scope ends.
class AffinityScope {
 public:
  AffinityScope();
  /// Also pins the thread to `cpu` until then.
  explicit AffinityScope(int cpu);
  ~AffinityScope();
  AffinityScope(const AffinityScope&) = delete;
  AffinityScope& operator=(const AffinityScope&) = delete;

 private:
  CpuMask before_{};
  bool was_pinned_;
};

/// Whether the calling thread is inside a scope that pinned it.
bool is_pinned();

}  // namespace matdyno::cpu
