#include "backends/cuda/pool_bench/pool_backend.hpp"

#include <optional>

#include "backends/gpu/pool/own_kernel.hpp"
#include "matdyno/cuda_pool.hpp"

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
    return gpu::own_pool_kernel(problem, variant, device_);
  }

#ifdef MATDYNO_HAS_CUDNN
  std::vector<PoolKernel> vendor_kernels(const PoolProblem& problem) override {
    return cudnn_pool_kernels(cudnn_ ? *cudnn_ : cudnn_.emplace(device_), problem);
  }

 private:
  std::optional<Cudnn> cudnn_;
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
