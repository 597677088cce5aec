#include "backends/cpu/gemm/rival.hpp"

#include <cstring>

namespace matdyno::cpu {

void copy_c_to_d(const GemmProblem& p, const GemmOperands& operands) {
  if (p.beta == 0 || operands.c == operands.d) return;
  const std::int64_t bytes = size_of(p.output);
  const auto* c = static_cast<const std::byte*>(operands.c);
  auto* d = static_cast<std::byte*>(operands.d);
  for (std::int64_t matrix = 0; matrix < p.batch; ++matrix) {
    for (std::int64_t row = 0; row < p.m; ++row) {
      std::memcpy(d + (matrix * p.stride_d + row * p.ldd) * bytes,
                  c + (matrix * p.stride_c + row * p.ldc) * bytes, p.n * bytes);
    }
  }
}

}  // namespace matdyno::cpu
