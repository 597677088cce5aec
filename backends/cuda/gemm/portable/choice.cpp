#include "backends/cuda/gemm/portable/choice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "backends/cuda/gemm/portable/mma_kernels.hpp"
#include "backends/gpu/gemm/fma_kernels.hpp"
#include "backends/gpu/gemm/tiling.hpp"

namespace matdyno::cuda::portable {
namespace {

/// The others have a token fp64 unit, which `mma` makes no faster.
bool has_full_fp64(int arch) { return arch == 70 || arch == 80 || arch == 90 || arch == 100; }

// Multiply-adds per cycle and SM. Only their ratios to each other and to the cache matter.
double fma_rate(Type input, int arch) {
  if (input == Type::fp64) return !has_full_fp64(arch) ? 2 : arch >= 90 ? 64 : 32;
  return input == Type::int8 || arch <= 80 ? 64 : 128;
}

double mma_rate(Type input, int arch) {
  if (input == Type::fp64) return arch == 90 ? 128 : 64;
  const double fp16_rate = arch == 80 ? 1024 : arch >= 90 && arch < 120 ? 1365 : 512;
  // From Hopper to sm_110, the assembler turns an fp8 mma into conversions and two fp16 ones.
  if (is_fp8(input) && arch >= 90 && arch < 120) return fp16_rate;
  return fp16_rate * 2 / size_of(input);
}

bool has_mma(Type input, const Gpu& gpu) {
  return gpu.code_arch >= first_mma_arch(input) && (input != Type::fp64 || has_full_fp64(gpu.arch));
}

double slow_copy_cycles(const Matrix& matrix, bool k_major, int tile_elements) {
  if (copies_fast(matrix, k_major)) return 0;
  const double elements_per_cycle = matrix.k_major == k_major ? 6 : 3;
  return tile_elements / elements_per_cycle;
}

double repacking_cycles(const std::optional<Matrix>& copy, const gpu::Chip& chip) {
  return copy ? gpu::streaming_cycles(2.0 * copy->packed_bytes(), chip) : 0;
}

Choice estimate(gpu::KernelCost cost, const Repacking& repacking, bool may_split) {
  const GemmProblem& problem = repacking.problem;
  if (const auto layout = cost.kernel.layout) {
    const gpu::Tile& tile = cost.kernel.tile;
    cost.slow_copy_cycles =
        slow_copy_cycles(matrix_a(problem), a_is_k_major(*layout), tile.m * tile.k) +
        slow_copy_cycles(matrix_b(problem), b_is_k_major(*layout), tile.n * tile.k);
  }
  const int splits = may_split ? cost.best_splits(problem) : 1;
  return {.kernel = cost.kernel,
          .repacking = repacking,
          .splits = splits,
          .cycles = cost.cycles(problem, splits) + repacking_cycles(repacking.a, cost.chip) +
                    repacking_cycles(repacking.b, cost.chip)};
}

void add_choices(std::vector<Choice>& choices, const gpu::KernelCost& cost,
                 const GemmProblem& problem) {
  const Repacking none{.problem = problem};
  const Choice straight = estimate(cost, none, false);
  Choice best = estimate(cost, none, true);
  if (cost.kernel.layout) {
    const Choice repacked = estimate(cost, plan_repacking(problem, *cost.kernel.layout), true);
    if (repacked.cycles < best.cycles) best = repacked;
  }
  choices.push_back(straight);
  if (best.cycles < straight.cycles) choices.push_back(best);
}

}  // namespace

std::string Choice::name() const {
  return fmt::format("{}-{}x{}{}{}", kernel.family, kernel.tile.m, kernel.tile.n,
                     splits > 1 ? fmt::format("-split{}", splits) : "",
                     repacking.bytes() > 0 ? "-repack" : "");
}

std::int64_t Choice::workspace_bytes() const {
  return repacking.bytes() + gpu::partial_bytes(repacking.problem, splits);
}

std::vector<Choice> rank_choices(const GemmProblem& problem, const Gpu& gpu) {
  std::vector<Choice> choices;
  if (has_mma(problem.input, gpu)) {
    for (const gpu::TiledKernel& kernel : mma_kernels(problem)) {
      if (kernel.dynamic_shared_bytes > gpu.chip.shared_bytes) continue;
      add_choices(choices, {kernel, gpu.chip, mma_rate(problem.input, gpu.arch)}, problem);
    }
  }
  for (const gpu::TiledKernel& kernel : gpu::fma_kernels(problem.input)) {
    add_choices(choices, {kernel, gpu.chip, fma_rate(problem.input, gpu.arch)}, problem);
  }
  std::ranges::stable_sort(choices, {}, &Choice::cycles);
  return choices;
}

}  // namespace matdyno::cuda::portable
