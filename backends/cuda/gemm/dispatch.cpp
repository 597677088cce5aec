#include "matdyno/cuda_gemm.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {

std::vector<std::string> gemm_variants(const GemmProblem& /*problem*/) { return {}; }

std::unique_ptr<Gemm> plan_gemm(const GemmProblem& /*problem*/, std::string_view /*variant*/) {
  throw Unsupported("there is no kernel for this device");
}

}  // namespace matdyno::cuda
