#include "tests/gemm_bench/on_device.hpp"

#include "backends/cpu/cpu_device.hpp"
#ifdef MATDYNO_HAS_CUDA
#include "backends/cuda/device/describe.hpp"
#include "backends/cuda/worker/open.hpp"
#endif

namespace matdyno::testing {
namespace {

std::unique_ptr<Device> open_gpu([[maybe_unused]] const std::string& id) {
#ifdef MATDYNO_HAS_CUDA
  cuda::discover();
  return cuda::open_device(id);
#else
  throw Unsupported("the CUDA back end was not built");
#endif
}

}  // namespace

void OnDevice::SetUp() {
  try {
    device_ = on_gpu() ? open_gpu(GetParam()) : std::make_unique<cpu::CpuDevice>();
  } catch (const Unsupported& error) {
    GTEST_SKIP() << "needs a GPU: " << error.what();
  }
}

std::unique_ptr<GemmKernel> OnDevice::kernel_for(const GemmProblem& problem) {
  auto& backend = device_->facet<GemmBackend>();
  const auto variants = backend.variants(problem);
  if (!variants.empty()) return backend.own_kernel(problem, variants.front());
  try {
    return std::move(backend.vendor_kernels(problem).front());
  } catch (const Unsupported&) {
    return nullptr;
  }
}

}  // namespace matdyno::testing
