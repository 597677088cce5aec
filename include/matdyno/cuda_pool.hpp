#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "matdyno/pool_problem.hpp"

namespace matdyno::cuda {

/// The kernels that can solve `problem` on the current device, the default first.
std::vector<std::string> pool_variants(const PoolProblem& problem);

/// matdyno's pooling for one problem.
class Pool {
 public:
  virtual ~Pool() = default;

  /// The kernel of the last launch; before any, the planned one.
  [[nodiscard]] virtual std::string variant() const = 0;

  /// Zero, unless the windows are so few and large that many blocks must share each.
  [[nodiscard]] virtual std::size_t workspace_bytes() const = 0;

  /// Enqueues the kernel. It neither allocates nor waits, so it can be captured in a graph.
  /// Operands that are not aligned to 16 bytes get a kernel with narrower accesses.
  ///
  /// `workspace` is device memory that is aligned to 8 bytes, and was zeroed before this plan first
  /// used it. Launches that may overlap need one each. If it is null, fewer blocks share a window.
  virtual void launch(const PoolOperands& operands, void* workspace, cudaStream_t stream) const = 0;

  void launch(const PoolOperands& operands, cudaStream_t stream) const {
    launch(operands, nullptr, stream);
  }
};

/// Plans `problem` for the current device, with the default kernel unless `variant` names one.
/// Throws `InputError`, `Unsupported` or `DeviceError`.
std::unique_ptr<Pool> plan_pool(const PoolProblem& problem, std::string_view variant = {});

}  // namespace matdyno::cuda
