#include "backends/hip/pool/pool_backend.hpp"

#include <algorithm>
#include <cstdint>

#include "backends/gpu/pool/kernel_table.hpp"

namespace matdyno::hip {
namespace {

using Launcher = std::function<void(const PoolOperands&)>;

class HipPoolBackend final : public PoolBackend {
 public:
  explicit HipPoolBackend(gpu::GpuDevice& device)
      : stream_(device.stream()), units_(device.info().units) {}

  std::vector<std::string> variants(const PoolProblem& problem) override {
    std::vector<std::string> names;
    for (const gpu::PoolVariant variant : gpu::pool_variants(geometry_of(problem), units_))
      names.push_back(variant.name());
    return names;
  }

  PoolKernel own_kernel(const PoolProblem& problem, const std::string& variant) override {
    const PoolGeometry geometry = geometry_of(problem);
    const auto all = gpu::pool_variants(geometry, units_);
    const auto chosen = std::ranges::find(all, variant, &gpu::PoolVariant::name);
    if (chosen == all.end()) throw Unsupported("there is no kernel named " + variant);
    const auto unaligned = is_vector(chosen->access) ? all.back() : *chosen;
    return {.launch =
                [usual = launcher(geometry, *chosen),
                 narrow = launcher(geometry, unaligned)](const PoolOperands& operands) {
                  (gpu::is_aligned(operands) ? usual : narrow)(operands);
                },
            .details = {{"variant", variant}}};
  }

  std::vector<PoolKernel> vendor_kernels(const PoolProblem& /*problem*/) override {
    throw Unsupported("matdyno has no pooling rival on AMD GPUs");
  }

 private:
  [[nodiscard]] Launcher launcher(const PoolGeometry& geometry, gpu::PoolVariant variant) const {
    return [plan = gpu::plan_pool_launch(geometry, variant, units_),
            kernel = gpu::pool_kernel_for(geometry, variant),
            stream = stream_](const PoolOperands& operands) {
      const auto [x, y, z] = plan.block;
      if (std::uint64_t{plan.blocks} * x > UINT32_MAX)
        throw Unsupported("the output needs 2^32 threads or more along one axis of the grid");
      gpu::PoolArgs args = plan.args;
      args.operands = operands;
      void* argument = &args;
      gpu::require_success(
          hipLaunchKernel(kernel, dim3(plan.blocks), dim3(x, y, z), &argument, 0, stream),
          "launch a pooling kernel");
    };
  }

  gpu::Stream stream_;
  int units_;
};

}  // namespace

std::unique_ptr<PoolBackend> make_pool_backend(gpu::GpuDevice& device) {
  return std::make_unique<HipPoolBackend>(device);
}

}  // namespace matdyno::hip
