#include "backends/cuda/pool_bench/pool_backend.hpp"

#include <map>
#include <optional>

#include "matdyno/cuda_pool.hpp"
#include "results/pool_params.hpp"

#ifdef MATDYNO_HAS_CUDNN
#include "backends/cuda/pool_bench/cudnn/cudnn.hpp"
#endif

namespace matdyno::cuda {
namespace {

class CudaPoolBackend final : public PoolBackend {
 public:
  explicit CudaPoolBackend(CudaDevice& device) : device_(device) {}

  std::vector<std::string> variants(const PoolProblem& problem) override {
    return pool_variants(problem);
  }

  PoolKernel own_kernel(const PoolProblem& problem, const std::string& variant) override {
    const std::shared_ptr<Pool> pool = plan_pool(problem, variant);
    return {.launch = [pool, stream = device_.stream()](
                          const PoolOperands& operands) { pool->launch(operands, stream); },
            .details = {{"variant", variant}}};
  }

#ifdef MATDYNO_HAS_CUDNN
  void prepare_vendor(const std::vector<PoolProblem>& problems) override {
    prepared_.clear();
    for (const PoolProblem& problem : problems) {
      try {
        prepared_.emplace(to_params(problem).dump(), start_compiling(problem));
      } catch (const Unsupported&) {
        continue;  // The problem's own case will report it.
      }
    }
    for (const auto& [key, kernels] : prepared_) kernels.wait();
  }

  std::vector<PoolKernel> vendor_kernels(const PoolProblem& problem) override {
    const auto prepared = prepared_.extract(to_params(problem).dump());
    return prepared ? prepared.mapped().get() : start_compiling(problem).get();
  }

 private:
  PendingKernels start_compiling(const PoolProblem& problem) {
    return cudnn_pool_kernels(cudnn_ ? *cudnn_ : cudnn_.emplace(device_), problem);
  }

  std::optional<Cudnn> cudnn_;
  std::map<std::string, PendingKernels> prepared_;
#else
  std::vector<PoolKernel> vendor_kernels(const PoolProblem& /*problem*/) override {
    throw Unsupported("matdyno was built without the headers of cuDNN 9");
  }

 private:
#endif
  CudaDevice& device_;
};

}  // namespace

std::unique_ptr<PoolBackend> make_pool_backend(CudaDevice& device) {
  return std::make_unique<CudaPoolBackend>(device);
}

}  // namespace matdyno::cuda
