#include "backends/cuda/gemm/vectors/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "backends/cuda/gemm/streaming/chunk.hpp"
#include "backends/cuda/gemm/streaming/cost_model.hpp"

namespace matdyno::cuda::vectors {
namespace {

constexpr std::int64_t least_k = 32;
constexpr std::array split_counts{1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 192, 256};

// Instructions of a warp beside the multiply-adds, counted for sm_90 and then fitted to timings.
constexpr double step_instructions = 160;
constexpr double unaligned_instructions = 70;
constexpr double block_instructions = 730;
constexpr double stalls = 1.56;

std::int64_t rows_of(const Matrix& matrix) { return matrix.k_major ? matrix.outer : matrix.inner; }

Matrix matrix_of(const GemmProblem& p, bool swapped) { return swapped ? matrix_a(p) : matrix_b(p); }

std::int64_t k_per_split(const GemmProblem& p, const Plan& plan) {
  return std::min(p.k, round_up(ceil_div(p.k, plan.splits), plan.shape.depth()));
}

std::int64_t counter_bytes(const Plan& plan) { return round_up(plan.tiles * 4, 256); }

double estimate_cycles(const GemmProblem& p, const Plan& plan, const portable::Gpu& gpu) {
  const Shape& shape = plan.shape;
  const Matrix matrix = matrix_of(p, plan.swapped);
  const double blocks = 1.0 * plan.tiles * plan.splits;
  const auto steps = static_cast<double>(ceil_div(k_per_split(p, plan), shape.depth()));
  // Each of the SM's four schedulers has one warp of the block.
  const double step =
      1.0 * shape.outputs() * shape.depth() / portable::fma_rate(p.input, gpu.arch) +
      step_instructions + (matrix.has_aligned_lines() ? 0 : unaligned_instructions);
  const double part_bytes = plan.splits == 1 ? 0 : 2.0 * shape.outputs() * shape.size;
  const double joining = plan.splits == 1 ? 0 : 2 + ceil_div(plan.splits, shape.parts_at_once());
  return streaming::estimate_cycles(blocks,
                                    {.bytes = streaming::least_bytes(p) / blocks + part_bytes,
                                     .busy = stalls * (steps * step + block_instructions),
                                     .idle = (steps + 1) * streaming::memory_latency,
                                     .resident = shape.resident()},
                                    gpu.chip) +
         joining * streaming::cache_latency;
}

Lines lines_of(const void* data, const Matrix& matrix) {
  return {.data = data,
          .layer_stride = matrix.layer_stride,
          .stride = static_cast<int>(matrix.line_stride),
          .count = static_cast<int>(rows_of(matrix)),
          .k_major = matrix.k_major};
}

}  // namespace

std::string Plan::name() const {
  return fmt::format("vectors-{}{}", shape.vectors,
                     splits > 1 ? fmt::format("-split{}", splits) : "");
}

std::size_t Plan::workspace_bytes() const {
  return splits == 1 ? 0 : counter_bytes(*this) + tiles * splits * shape.outputs() * shape.size;
}

std::vector<Plan> rank_plans(const GemmProblem& p, const portable::Gpu& gpu) {
  const std::int64_t vectors = std::min(p.m, p.n);
  const int size = size_of(p.input);
  if (!streaming::is_plain_and_wide(p) || p.k < least_k || vectors > most_vectors(size) ||
      gpu.code_arch < streaming::first_arch) {
    return {};
  }
  Plan plan{.swapped = p.n < p.m};
  const Matrix matrix = matrix_of(p, plan.swapped);
  plan.shape = {size, *std::ranges::lower_bound(counts, vectors), matrix.k_major};
  plan.tiles = ceil_div(rows_of(matrix), plan.shape.rows()) * p.batch;
  if (plan.tiles > INT32_MAX) return {};

  std::vector<Plan> plans;
  for (const int wanted : split_counts) {
    plan.splits = wanted;
    plan.splits = static_cast<int>(ceil_div(p.k, k_per_split(p, plan)));
    if (plan.workspace_bytes() > gpu::max_partial_bytes) break;
    if (!plans.empty() && plans.back().splits == plan.splits) continue;
    plan.cycles = estimate_cycles(p, plan, gpu);
    plans.push_back(plan);
  }
  std::ranges::stable_sort(plans, {}, &Plan::cycles);
  return plans;
}

streaming::Launch<Args> launch_of(const GemmProblem& p, const Plan& plan,
                                  const GemmOperands& operands, void* workspace) {
  const bool swapped = plan.swapped;
  const auto strides = [&](std::int64_t ld, std::int64_t layer) {
    return Strides{.layer = layer, .vector = swapped ? 1 : ld, .row = swapped ? ld : 1};
  };
  const Matrix matrix = matrix_of(p, swapped);
  const void* const data = swapped ? operands.a : operands.b;
  const Args args{
      .matrix = lines_of(data, matrix),
      .vectors = lines_of(swapped ? operands.b : operands.a, matrix_of(p, !swapped)),
      .aligned = streaming::is_aligned(data, matrix),
      .k = static_cast<int>(p.k),
      .k_per_split = static_cast<int>(k_per_split(p, plan)),
      .tiles = static_cast<unsigned>(plan.tiles / p.batch),
      .splits = static_cast<unsigned>(plan.splits),
      .c = p.beta == 0 ? nullptr : operands.c,
      .d = operands.d,
      .c_strides = strides(p.ldc, p.stride_c),
      .d_strides = strides(p.ldd, p.stride_d),
      .alpha = p.alpha,
      .beta = p.beta,
      .arrivals = static_cast<unsigned*>(workspace),
      .parts = plan.splits == 1 ? nullptr : static_cast<char*>(workspace) + counter_bytes(plan)};
  return {.args = args,
          .blocks = static_cast<unsigned>(plan.tiles * plan.splits),
          .threads = threads,
          .shared_bytes = plan.shape.shared_bytes()};
}

}  // namespace matdyno::cuda::vectors
