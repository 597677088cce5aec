#include "backends/cuda/gemm/streaming/gemm.hpp"

#include <type_traits>

#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/tiled_launch.hpp"

namespace matdyno::cuda {
namespace {

template <class Plan>
class StreamingGemm final : public StandbyGemm {
 public:
  StreamingGemm(const GemmProblem& problem, const Plan& plan)
      : problem_(problem),
        plan_(plan),
        kernel_(reinterpret_cast<const void*>(kernel_of(problem, plan))) {
    const portable::Gpu gpu = current_gpu();
    starts_early_ = gpu.code_arch >= 90;
    // The limit belongs to the kernel, which plans that need different amounts share.
    gpu::allow_shared_bytes(kernel_,
                            std::is_same_v<Plan, small::Plan> ? gpu.chip.shared_bytes : 48 << 10);
    if constexpr (is_deep) {
      gpu::allow_shared_bytes(reinterpret_cast<const void*>(plan.kernel.entry),
                              plan.kernel.dynamic_shared_bytes);
    }
  }

  [[nodiscard]] std::string variant() const override { return plan_.name(); }

  [[nodiscard]] std::size_t workspace_bytes() const override { return plan_.workspace_bytes(); }

  void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                 cudaStream_t stream) const override {
    if constexpr (is_deep) {
      gpu::launch_tiled_parts(plan_.kernel, problem_, operands, plan_.splits, workspace, stream,
                              {.word = wanted, .starts_early = wanted != nullptr && starts_early_});
    }
    auto work = launch_of(problem_, plan_, operands, workspace);
    work.args.wanted = wanted;
    const gpu::CudaLaunch launch{.grid = dim3(work.blocks),
                                 .threads = dim3(work.threads),
                                 .shared_bytes = work.shared_bytes,
                                 .starts_early = starts_early_};
    launch.run(kernel_, stream, work.args);
  }

 private:
  static constexpr bool is_deep = std::is_same_v<Plan, deep::Plan>;

  GemmProblem problem_;
  Plan plan_;
  const void* kernel_;
  bool starts_early_ = false;
};

}  // namespace

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const small::Plan& plan) {
  return std::make_unique<StreamingGemm<small::Plan>>(problem, plan);
}

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const vectors::Plan& plan) {
  return std::make_unique<StreamingGemm<vectors::Plan>>(problem, plan);
}

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const deep::Plan& plan) {
  return std::make_unique<StreamingGemm<deep::Plan>>(problem, plan);
}

}  // namespace matdyno::cuda
