#include "backends/cuda/gemm/portable/choice.hpp"

#include "backends/cuda/gemm/portable/mma_kernels.hpp"
#include "backends/gpu/gemm/fma_kernels.hpp"
#include "backends/gpu/gemm/tiling.hpp"

namespace matdyno::cuda::portable {
namespace {

/// The others have a token fp64 unit, which `mma` makes no faster.
bool has_full_fp64(int arch) { return arch == 70 || arch == 80 || arch == 90 || arch == 100; }

// Multiply-adds per cycle and SM. Only their ratios to each other and to the cache matter.
double mma_rate(Type input, int arch) {
  if (input == Type::fp64) return arch == 90 ? 128 : 64;
  const double fp16_rate = arch == 80 || arch == 87 ? 1024 : arch >= 90 && arch < 120 ? 1365 : 512;
  // From Hopper to sm_110, the assembler turns an fp8 mma into conversions and two fp16 ones.
  if (is_fp8(input) && arch >= 90 && arch < 120) return fp16_rate;
  return fp16_rate * 2 / size_of(input);
}

// Elements that an SM brings in from lines that are not aligned.
constexpr double gathered_per_cycle = 4.91;  // One by one, through registers.
constexpr double shifted_per_cycle = 26;     // In vectors, which are shifted there.
constexpr double copied_per_cycle = 50.5;    // One by one, asynchronously.
constexpr double fma_gathered_per_cycle = 56.8;
constexpr double register_copy_latency = 558;

double slow_copy_cycles(const Matrix& matrix, bool k_major, int tile_elements) {
  if (copies_fast(matrix, k_major)) return 0;
  if (matrix.k_major != k_major) return 2 * tile_elements / gathered_per_cycle;
  if (matrix.element_bytes == 1) return tile_elements / gathered_per_cycle;
  return tile_elements / (matrix.element_bytes == 2 ? shifted_per_cycle : copied_per_cycle);
}

double repacking_cycles(const std::optional<Matrix>& copy, const gpu::Chip& chip) {
  return copy ? gpu::streaming_cycles(2.0 * copy->packed_bytes(), chip) : 0;
}

gpu::KernelCost with_slow_copies(gpu::KernelCost cost, const GemmProblem& problem) {
  const gpu::Tile& tile = cost.kernel.tile;
  cost.slow_copy_cycles = cost.slow_copy_latency = 0;
  const auto add = [&](const Matrix& matrix, auto is_k_major, int elements) {
    if (!cost.kernel.layout) {
      if (!matrix.has_aligned_lines()) cost.slow_copy_cycles += elements / fma_gathered_per_cycle;
      return;
    }
    const double cycles = slow_copy_cycles(matrix, is_k_major(*cost.kernel.layout), elements);
    cost.slow_copy_cycles += cycles;
    if (cycles > 0 && matrix.element_bytes <= 2) cost.slow_copy_latency += register_copy_latency;
  };
  add(matrix_a(problem), a_is_k_major, tile.m * tile.k);
  add(matrix_b(problem), b_is_k_major, tile.n * tile.k);
  return cost;
}

Choice estimate(const gpu::KernelCost& cost, const Repacking& repacking, bool has_workspace) {
  const GemmProblem& problem = repacking.problem;
  Choice choice{gpu::estimate(with_slow_copies(cost, problem), problem, has_workspace), repacking};
  choice.cycles +=
      repacking_cycles(repacking.a, cost.chip) + repacking_cycles(repacking.b, cost.chip);
  return choice;
}

Choice choose(const gpu::KernelCost& cost, const GemmProblem& problem, bool has_workspace) {
  const Choice straight = estimate(cost, {.problem = problem}, has_workspace);
  if (!has_workspace || !cost.kernel.layout) return straight;
  const Choice repacked = estimate(cost, plan_repacking(problem, *cost.kernel.layout), true);
  return repacked.cycles < straight.cycles ? repacked : straight;
}

}  // namespace

double fma_rate(Type input, int arch) {
  if (input == Type::fp64) return !has_full_fp64(arch) ? 2 : arch >= 90 ? 64 : 32;
  return input == Type::int8 || arch <= 80 ? 64 : 128;
}

bool has_mma(Type input, const Gpu& gpu) {
  return gpu.code_arch >= first_mma_arch(input) && (input != Type::fp64 || has_full_fp64(gpu.arch));
}

std::string Choice::name() const { return tiled_name() + (repacking.bytes() > 0 ? "-repack" : ""); }

std::int64_t Choice::workspace_bytes() const {
  return repacking.bytes() + gpu::partial_bytes(repacking.problem, splits);
}

std::vector<gpu::KernelCost> kernel_costs(const GemmProblem& problem, const Gpu& gpu) {
  std::vector<gpu::KernelCost> costs;
  if (has_mma(problem.input, gpu) && !gpu::groups_need_own_kernel(problem)) {
    for (const gpu::TiledKernel& kernel : mma_kernels(problem)) {
      if (kernel.dynamic_shared_bytes <= gpu.chip.shared_bytes)
        costs.push_back(
            with_slow_copies({kernel, gpu.chip, mma_rate(problem.input, gpu.arch)}, problem));
    }
  }
  for (const gpu::TiledKernel& kernel : gpu::fma_kernels(problem))
    costs.push_back(
        with_slow_copies({kernel, gpu.chip, fma_rate(problem.input, gpu.arch)}, problem));
  return costs;
}

std::vector<Choice> rank_choices(const GemmProblem& problem, const Gpu& gpu) {
  return gpu::rank_kernels(kernel_costs(problem, gpu),
                           [&](const gpu::KernelCost& cost, bool has_workspace) {
                             return choose(cost, problem, has_workspace);
                           });
}

}  // namespace matdyno::cuda::portable
