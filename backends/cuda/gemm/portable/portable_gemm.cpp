#include "backends/cuda/gemm/portable/portable_gemm.hpp"

#include <algorithm>
#include <cstddef>

#include "backends/cuda/gemm/attribute.hpp"
#include "backends/cuda/gemm/crowding.hpp"
#include "backends/cuda/gemm/portable/choice.hpp"
#include "backends/cuda/gemm/repack.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/gemm/fma_kernels.hpp"
#include "backends/gpu/gemm/tiled_launch.hpp"

namespace matdyno::cuda {
namespace {

using portable::Choice;

const void* symbol_of(const gpu::TiledKernel& kernel) {
  return reinterpret_cast<const void*>(kernel.entry);
}

class PortableGemm final : public StandbyGemm {
 public:
  PortableGemm(const GemmProblem& problem, const Choice& choice)
      : problem_(problem),
        choice_(choice),
        loaded_(load_tiled_kernel(problem, choice, current_gpu())) {}

  [[nodiscard]] std::string variant() const override { return choice_.name(); }

  [[nodiscard]] std::size_t workspace_bytes() const override { return choice_.workspace_bytes(); }

  void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                 cudaStream_t stream) const override {
    const portable::Repacking& repacking = choice_.repacking;
    auto* const room = static_cast<std::byte*>(workspace);
    const gpu::Condition condition{.word = wanted, .starts_early = loaded_.can_start_early};
    GemmOperands packed = operands;
    if (repacking.a) {
      repack(operands.a, matrix_a(problem_), room, *repacking.a, stream, condition);
      packed.a = room;
    }
    if (repacking.b) {
      std::byte* const copy = room + repacking.offset_of_b();
      repack(operands.b, matrix_b(problem_), copy, *repacking.b, stream, condition);
      packed.b = copy;
    }
    gpu::launch_tiled(loaded_.kernel, repacking.problem, packed, choice_.splits,
                      room + repacking.bytes(), stream, loaded_.condition(wanted));
  }

 private:
  GemmProblem problem_;
  Choice choice_;
  LoadedKernel loaded_;
};

}  // namespace

portable::Gpu current_gpu() {
  cudaFuncAttributes code{};
  require_success(cudaFuncGetAttributes(&code, symbol_of(gpu::fma_kernels(Type::fp32).back())),
                  "load the GEMM kernels");
  portable::Gpu gpu{
      .arch = 10 * current_attribute(cudaDevAttrComputeCapabilityMajor) +
              current_attribute(cudaDevAttrComputeCapabilityMinor),
      .code_arch = code.ptxVersion,
      .chip = {.units = current_attribute(cudaDevAttrMultiProcessorCount),
               .shared_bytes = current_attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin)}};
  // The estimates must then be in step with those of the Hopper family.
  if (gpu.arch == 90)
    gpu.chip.memory_bytes_per_cycle =
        portable::bytes_per_cycle_on_hopper(peak_memory_bytes_per_s(), gpu.chip.units);
  return gpu;
}

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const Choice& choice) {
  return std::make_unique<PortableGemm>(problem, choice);
}

std::unique_ptr<StandbyGemm> plan_fallback_gemm(const GemmProblem& problem) {
  const std::vector<Choice> choices = rank_choices(problem, current_gpu());
  return std::make_unique<PortableGemm>(problem,
                                        *std::ranges::find(choices, 0, &Choice::workspace_bytes));
}

}  // namespace matdyno::cuda
