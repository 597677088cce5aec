#include "backends/hip/gemm/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/gpu/gemm/cost_model.hpp"
#include "backends/gpu/gemm/fma_kernels.hpp"
#include "backends/hip/gemm/mfma_kernels.hpp"

namespace matdyno::hip {

std::string GemmChoice::name() const {
  return fmt::format("{}-{}x{}{}", kernel.family, kernel.tile.m, kernel.tile.n,
                     splits > 1 ? fmt::format("-split{}", splits) : "");
}

std::vector<GemmChoice> rank_choices(const GemmProblem& problem, const DeviceInfo& device) {
  // Multiply-adds per cycle and unit. The FMA kernels do not count on packed instructions.
  constexpr double fma_rate = 64;
  constexpr double fp32_mfma_rate = 128;
  const gpu::Chip chip{.units = device.units, .shared_bytes = 64 << 10};

  std::vector<GemmChoice> choices;
  const auto add = [&](const std::vector<gpu::TiledKernel>& kernels, double rate) {
    for (const gpu::TiledKernel& kernel : kernels) {
      const gpu::KernelCost cost{kernel, chip, rate};
      choices.push_back({kernel, 1, cost.cycles(problem, 1)});
      if (const int splits = cost.best_splits(problem); splits > 1)
        choices.push_back({kernel, splits, cost.cycles(problem, splits)});
    }
  };
  add(mfma_kernels(problem.input, device.arch),
      device.fma_per_cycle("matrix", name_of(problem.input)).value_or(fp32_mfma_rate));
  add(gpu::fma_kernels(problem.input), fma_rate);
  std::ranges::stable_sort(choices, {}, &GemmChoice::cycles);
  return choices;
}

}  // namespace matdyno::hip
