#include "backends/cuda/gemm_bench/gemm_backend.hpp"

#include "backends/cuda/gemm_bench/check.hpp"
#include "backends/cuda/gemm_bench/cublaslt.hpp"
#include "matdyno/cuda_gemm.hpp"

namespace matdyno::cuda {
namespace {

class OwnKernel : public GemmKernel {
 public:
  OwnKernel(CudaDevice& device, std::unique_ptr<Gemm> gemm)
      : stream_(device.stream()),
        gemm_(std::move(gemm)),
        workspace_(device.allocate(gemm_->workspace_bytes())) {
    device.set_bytes(workspace_.get(), 0, gemm_->workspace_bytes());
  }

  void launch(const GemmOperands& operands) override {
    gemm_->launch(operands, workspace_.get(), stream_);
  }

  [[nodiscard]] Json details() const override {
    return {{"variant", gemm_->variant()}, {"workspace_bytes", gemm_->workspace_bytes()}};
  }

 private:
  cudaStream_t stream_;
  std::unique_ptr<Gemm> gemm_;
  Buffer workspace_;
};

class CudaGemmBackend : public GemmBackend {
 public:
  explicit CudaGemmBackend(CudaDevice& device)
      : device_(device),
        tallies_(2 * device.info().units * tallies_per_block()),
        device_tallies_(device.allocate(tallies_.size() * sizeof(GemmTally))) {}

  std::vector<std::string> variants(const GemmProblem& problem) override {
    return gemm_variants(problem);
  }

  std::unique_ptr<GemmKernel> own_kernel(const GemmProblem& problem,
                                         const std::string& variant) override {
    return std::make_unique<OwnKernel>(device_, plan_gemm(problem, variant));
  }

  GemmKernels vendor_kernels(const GemmProblem& problem) override {
    if (!vendor_) vendor_ = open_cublaslt(device_);
    return vendor_(problem);
  }

  GemmTally check(const GemmProblem& problem, const GemmOperands& operands,
                  const GemmTolerance& tolerance) override {
    const std::size_t bytes = tallies_.size() * sizeof(GemmTally);
    // A check that did not run then counts no elements, which the suite refuses.
    device_.set_bytes(device_tallies_.get(), 0, bytes);
    launch_check(problem, operands, tolerance, reinterpret_cast<GemmTally*>(device_tallies_.get()),
                 static_cast<int>(tallies_.size()) / tallies_per_block(), device_.stream());
    device_.download(tallies_.data(), device_tallies_.get(), bytes);
    GemmTally total;
    for (const GemmTally& tally : tallies_) total.merge(tally);
    return total;
  }

  void* stream() override { return device_.stream(); }

 private:
  CudaDevice& device_;
  std::vector<GemmTally> tallies_;
  Buffer device_tallies_;
  VendorKernels vendor_;
};

}  // namespace

std::unique_ptr<GemmBackend> make_gemm_backend(CudaDevice& device) {
  return std::make_unique<CudaGemmBackend>(device);
}

}  // namespace matdyno::cuda
