#pragma once

#include <algorithm>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu/pool/plan.hpp"
#include "backends/gpu/runtime.hpp"

namespace matdyno::gpu {

/// The names of `pool_variants`.
std::vector<std::string> pool_variant_names(const PoolProblem& problem, int units);

/// Launches one problem on the current device, through CUDA or HIP.
class PoolLauncher {
 public:
  /// An empty `variant` stands for the default. Throws `InputError` if there is none of that name.
  PoolLauncher(const PoolProblem& problem, std::string_view variant, int units);

  [[nodiscard]] std::string variant() const { return chosen_.plan.variant.name(); }
  [[nodiscard]] std::string unaligned_variant() const { return unaligned_.plan.variant.name(); }

  /// As `PoolLaunch` has it, for a launch with the workspace, on operands of any alignment.
  [[nodiscard]] int summing_depth() const {
    return std::max(chosen_.plan.summing_depth, unaligned_.plan.summing_depth);
  }

  [[nodiscard]] std::size_t workspace_bytes() const {
    return std::max(chosen_.plan.workspace_bytes, unaligned_.plan.workspace_bytes);
  }

  /// See `cuda::Pool::launch`.
  void launch(const PoolOperands& operands, void* workspace, Stream stream) const;

 private:
  struct Kernel {
    PoolLaunch plan, without_workspace;
    const void* entry = nullptr;
    bool may_start_early = false;
  };

  static Kernel load(const PoolGeometry& geometry, PoolVariant variant, int units);
  static void enqueue(const Kernel& kernel, const PoolLaunch& plan, Stream stream);

  Kernel chosen_;
  Kernel unaligned_;
};

}  // namespace matdyno::gpu
