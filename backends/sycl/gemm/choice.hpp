#pragma once

#include <optional>
#include <string>
#include <vector>

#include "backends/sycl/device/facts.hpp"
#include "matdyno/gemm_problem.hpp"

namespace matdyno::intel {

struct GemmVariant {
  std::string name;             ///< As in "fma-64x128".
  int width = 0;                ///< Of a sub-group.
  std::optional<int> fma_tile;  ///< An index into `fma_tiles`; nothing for the matrix kernel.
};

/// The kernels that can run `problem` on a device of `units` cores, the expected fastest first.
std::vector<GemmVariant> gemm_variants(const GemmProblem& problem, const DeviceFacts& device,
                                       int units);

}  // namespace matdyno::intel
