#include "matdyno/cuda_pool.hpp"

#include <atomic>

#include "backends/gpu/pool/launcher.hpp"

namespace matdyno::cuda {
namespace {

int current_sm_count() {
  int device = 0;
  int count = 0;
  gpu::require_success(cudaGetDevice(&device), "find the current device");
  gpu::require_success(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, device),
                       "count the SMs");
  return count;
}

class PlannedPool final : public Pool {
 public:
  explicit PlannedPool(const gpu::PoolLauncher& launcher) : launcher_(launcher) {}

  [[nodiscard]] std::string variant() const override {
    return was_aligned_ ? launcher_.variant() : launcher_.unaligned_variant();
  }

  [[nodiscard]] std::size_t workspace_bytes() const override { return launcher_.workspace_bytes(); }

  void launch(const PoolOperands& operands, void* workspace, cudaStream_t stream) const override {
    was_aligned_ = gpu::is_aligned(operands);
    launcher_.launch(operands, workspace, stream);
  }

 private:
  gpu::PoolLauncher launcher_;
  mutable std::atomic<bool> was_aligned_ = true;
};

}  // namespace

// A bad problem is reported before a missing device.

std::vector<std::string> pool_variants(const PoolProblem& problem) {
  validate(problem);
  return gpu::pool_variant_names(problem, current_sm_count());
}

std::unique_ptr<Pool> plan_pool(const PoolProblem& problem, std::string_view variant) {
  validate(problem);
  return std::make_unique<PlannedPool>(gpu::PoolLauncher(problem, variant, current_sm_count()));
}

}  // namespace matdyno::cuda
