#include "backends/cuda/gemm/streaming/gemm.hpp"

#include <algorithm>
#include <type_traits>

#include "backends/cuda/gemm/crowding.hpp"
#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/tiled_launch.hpp"

namespace matdyno::cuda {
namespace {

int resident_of(const GemmProblem& problem, const small::Plan& plan) {
  return small::blocks_by_registers(problem.input, plan.threads);
}

int resident_of(const GemmProblem& /*problem*/, const vectors::Plan& plan) {
  return plan.shape.resident();
}

template <class Plan>
class StreamingGemm final : public StandbyGemm {
 public:
  StreamingGemm(const GemmProblem& problem, const Plan& plan)
      : problem_(problem),
        plan_(plan),
        kernel_(reinterpret_cast<const void*>(kernel_of(problem, plan))) {
    const portable::Gpu gpu = current_gpu();
    starts_early_ = gpu.starts_early();
    // The limit belongs to the kernel, which plans that need different amounts share.
    gpu::allow_shared_bytes(kernel_, gpu.chip.shared_bytes);
    if constexpr (is_deep) {
      tiled_ = load_tiled_kernel(problem, plan, gpu);
    } else {
      least_shared_bytes_ = shared_bytes_against_crowding(
          launch_of(problem, plan, {}, nullptr).blocks, resident_of(problem, plan), gpu);
    }
  }

  [[nodiscard]] std::string variant() const override { return plan_.name(); }

  [[nodiscard]] std::size_t workspace_bytes() const override { return plan_.workspace_bytes(); }

  void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                 cudaStream_t stream) const override {
    if constexpr (is_deep) {
      gpu::launch_tiled_parts(tiled_.kernel, problem_, operands, plan_.splits, workspace, stream,
                              tiled_.condition(wanted));
    }
    auto work = launch_of(problem_, plan_, operands, workspace);
    work.args.wanted = wanted;
    const gpu::CudaLaunch launch{.grid = dim3(work.blocks),
                                 .threads = dim3(work.threads),
                                 .shared_bytes = std::max(work.shared_bytes, least_shared_bytes_),
                                 .starts_early = starts_early_};
    launch.run(kernel_, stream, work.args);
  }

 private:
  static constexpr bool is_deep = std::is_same_v<Plan, deep::Plan>;

  GemmProblem problem_;
  Plan plan_;
  const void* kernel_;
  bool starts_early_ = false;
  int least_shared_bytes_ = 0;
  LoadedKernel tiled_;  ///< The first kernel of a deep plan.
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
