// Takes the place of all that launches Hopper's kernels, in a build for other chips.

#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "backends/cuda/gemm/split/fp32/fp32_gemm.hpp"
#include "backends/cuda/gemm/split/fp64/residue_gemm.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

[[noreturn]] void refuse() { throw Unsupported("this build has no kernels for Hopper"); }

}  // namespace

namespace hopper {

std::optional<Hardware> current_hardware() { return std::nullopt; }

// NOLINTBEGIN(readability-named-parameter)
bool accepts(const Plan&, const GemmOperands&) { refuse(); }
bool accepts(const GemvPlan&, const GemmOperands&) { refuse(); }
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem&, const Plan&) { refuse(); }
std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem&, const GemvPlan&) { refuse(); }

}  // namespace hopper

namespace split {

std::vector<Candidate> fp32::candidates(const GemmProblem&, const hopper::Hardware&) { refuse(); }
std::vector<Candidate> fp64::candidates(const GemmProblem&, const hopper::Hardware&) { refuse(); }
std::unique_ptr<Gemm> fp64::make_gemm(const GemmProblem&, const hopper::Hardware&, const Plan&) {
  refuse();
}
// NOLINTEND(readability-named-parameter)

}  // namespace split

}  // namespace matdyno::cuda
