#include "backends/hip/jit/driver.hpp"

#include "backends/hip/isa/spans.hpp"
#include "backends/hip/jit/toolchain.hpp"

namespace matdyno::hip {
namespace {

using gpu::require_success;
using ModuleOwner = std::shared_ptr<std::remove_pointer_t<hipModule_t>>;

int attribute(hipFunction_t function, hipFunction_attribute which) {
  int value = 0;
  require_success(hipFuncGetAttribute(&value, which, function), "read a kernel's attributes");
  return value;
}

class HipDriver final : public gpu::Driver {
 public:
  HipDriver(Device& device, hipStream_t stream, Target target)
      : Driver(device),
        stream_(stream),
        target_(std::move(target)),
        lds_bytes_(device.info().properties.at("shared_memory_per_block_bytes")) {}

  [[nodiscard]] gpu::Module load(const std::string& code_object) const override {
    hipModule_t loaded = nullptr;
    require_success(hipModuleLoadData(&loaded, code_object.data()), "load compiled probes");
    const ModuleOwner module(loaded, [](hipModule_t old) { std::ignore = hipModuleUnload(old); });
    return [this, module](const std::string& name) { return kernel_of(module, name); };
  }

 private:
  [[nodiscard]] gpu::Kernel kernel_of(const ModuleOwner& module, const std::string& name) const {
    hipFunction_t function = nullptr;
    require_success(hipModuleGetFunction(&function, module.get(), name.c_str()), "find a probe");
    return {.registers = attribute(function, HIP_FUNC_ATTRIBUTE_NUM_REGS),
            .max_threads = attribute(function, HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
            .local_bytes = attribute(function, HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES),
            .enqueue = [this, module, function](gpu::Grid grid, void* argument) {
              require_success(hipModuleLaunchKernel(function, grid.blocks, 1, 1, grid.threads, 1, 1,
                                                    lds_for(grid), stream_, &argument, nullptr),
                              "launch a probe");
            }};
  }

  // Two blocks may be put on one CU while another stays idle, unless each takes most of its LDS.
  [[nodiscard]] int lds_for(gpu::Grid grid) const {
    const bool one_each = grid.blocks <= device().info().units;
    return std::max(grid.shared_bytes, one_each ? lds_bytes_ / 8 * 5 : 0);
  }

  void settle(std::span<WarpSpan> spans) const override {
    settle_spans(spans, target_, device().info().properties.at("wall_clock_hz"));
  }

  hipStream_t stream_;
  Target target_;
  int lds_bytes_;
};

}  // namespace

gpu::Jit make_jit(Device& device, hipStream_t stream, const Target& target) {
  return {make_toolchain(target), std::make_unique<HipDriver>(device, stream, target)};
}

}  // namespace matdyno::hip
