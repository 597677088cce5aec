#include "backends/hip/pool/pool_backend.hpp"

#include "backends/gpu/pool/own_kernel.hpp"
#include "backends/hip/pool/miopen.hpp"

namespace matdyno::hip {
namespace {

class HipPoolBackend final : public PoolBackend {
 public:
  explicit HipPoolBackend(gpu::GpuDevice& device) : device_(device) {}

  std::vector<std::string> variants(const PoolProblem& problem) override {
    return gpu::pool_variant_names(problem, device_.info().units);
  }

  PoolKernel own_kernel(const PoolProblem& problem, const std::string& variant) override {
    return gpu::own_pool_kernel(problem, variant, device_);
  }

  std::vector<PoolKernel> vendor_kernels(const PoolProblem& problem) override {
    if (!miopen_) miopen_ = open_miopen(device_);
    return miopen_(problem);
  }

 private:
  gpu::GpuDevice& device_;
  PoolRival miopen_;
};

}  // namespace

std::unique_ptr<PoolBackend> make_pool_backend(gpu::GpuDevice& device) {
  return std::make_unique<HipPoolBackend>(device);
}

}  // namespace matdyno::hip
