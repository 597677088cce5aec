#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

#include "matdyno/cuda_gemm.hpp"

namespace matdyno::cuda {

/// A GEMM that an earlier kernel of the stream can call off, with no wait on the host. That works
/// in fp32 and fp64.
class StandbyGemm : public Gemm {
 public:
  /// Only so much of the workspace must be left to it between launches.
  static constexpr std::size_t kept_bytes = 1 << 20;

  void launch(const GemmOperands& operands, void* workspace, cudaStream_t stream) const final {
    launch_if(nullptr, operands, workspace, stream);
  }

  /// Does what `launch` does, unless the word at `wanted` is zero when its turn comes.
  virtual void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                         cudaStream_t stream) const = 0;
};

struct RankedPlan;

std::unique_ptr<StandbyGemm> make_native(const GemmProblem& problem, const RankedPlan& ranked);

/// The kernel that `plan_gemm` takes.
std::unique_ptr<StandbyGemm> plan_standby_gemm(const GemmProblem& problem);

/// How long that should take.
double estimate_native_seconds(const GemmProblem& problem);

}  // namespace matdyno::cuda
