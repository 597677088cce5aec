#include "backends/cuda/gemm/split/fp64/plan.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "backends/cuda/gemm/split/fp64/guard.hpp"

namespace matdyno::cuda::split::fp64 {
namespace {

constexpr int alignment = 1024;
/// What data that is not dense and even needs.
constexpr int ordinary_moduli = fewest_moduli + 1;

// Rates of one SM on random data, in operations per second.
constexpr double int8_rate = 12.8e12;
constexpr double native_rate = 0.46e12;
/// The passes reach this share of the memory's peak, but no more than the SMs can convert.
constexpr double memory_share = 0.8;
constexpr double most_pass_bytes_per_s = 3.3e12;
/// The end of a tile takes as long as this much of k.
constexpr double tile_end_depth = 200;
constexpr double seconds_per_launch = 15e-6;
constexpr double seconds_per_block = 20e-6;

double native_seconds(const GemmProblem& problem, const hopper::Hardware& hardware) {
  return 2.0 * problem.m * problem.n * problem.k * problem.batch / (native_rate * hardware.sms);
}

double estimate_seconds(const GemmProblem& problem, const hopper::Hardware& hardware,
                        const Plan& plan, int count) {
  const auto batch = static_cast<double>(problem.batch);
  const auto m = static_cast<double>(round_up(problem.m, line_granule));
  const auto n = static_cast<double>(round_up(problem.n, line_granule));
  const auto k = static_cast<double>(round_up(problem.k, k_granule));
  const auto across = static_cast<double>(ceil_div(problem.n, plan.cols));
  const double blocks =
      across * ceil_div(problem.m, plan.rows) * ceil_div(problem.batch, plan.entries);

  constexpr double cluster_outputs = line_granule * line_granule;
  const double tiles = batch * m * n * count / cluster_outputs;
  // Each block leaves half a wave idle, on average.
  const double waves = (tiles / hardware.pairs) + (blocks / 2);
  const double products_s = waves * cluster_outputs * (k + tile_end_depth) / int8_rate;

  constexpr double element = sizeof(double);
  const double bytes =
      batch * (((m + n) * k * element) + (((m * across) + n) * k * (element + count)) +
               (m * n * (element + count)));
  const double passes_s =
      bytes / std::min(memory_share * hardware.memory_bytes_per_s, most_pass_bytes_per_s);
  return products_s + passes_s + seconds_per_launch + (blocks * seconds_per_block);
}

/// The size, in whole granules, of the fewest equal parts of `total` that are at most `most`.
std::int64_t even_part(std::int64_t total, std::int64_t most, std::int64_t granule) {
  const std::int64_t granules = ceil_div(total, granule);
  return ceil_div(granules, ceil_div(granules, most / granule)) * granule;
}

/// The widest block whose planes take at most `room` bytes for each modulus, since A is cut up
/// again for each column of blocks. It must be high enough to keep the SMs busy.
std::optional<Plan> fit_block(const GemmProblem& problem, std::int64_t room) {
  const std::int64_t m = round_up(problem.m, line_granule);
  const std::int64_t n = round_up(problem.n, line_granule);
  const std::int64_t k = round_up(problem.k, k_granule);
  const auto most_rows = [&](std::int64_t cols) { return (room - (cols * k)) / (k + cols); };
  const auto most_cols = [&](std::int64_t rows) { return most_rows(rows); };

  std::int64_t least_rows = std::min<std::int64_t>(m, 4 * line_granule);
  if (most_cols(least_rows) < std::min(n, least_rows)) least_rows = line_granule;
  if (most_cols(least_rows) < line_granule) return std::nullopt;
  const std::int64_t cols = even_part(n, most_cols(least_rows), line_granule);
  const std::int64_t rows = even_part(m, most_rows(cols), line_granule);
  const std::int64_t entry_bytes = ((rows + cols) * k) + (rows * cols);
  const std::int64_t entries =
      rows == m && cols == n ? even_part(problem.batch, room / entry_bytes, 1) : 1;
  return Plan{.entries = static_cast<int>(entries),
              .rows = static_cast<int>(rows),
              .cols = static_cast<int>(cols)};
}

std::optional<Plan> plan_for(const GemmProblem& problem, std::int64_t limit, int count) {
  const double lines = static_cast<double>(problem.m + problem.n) * problem.batch;
  if (lines * sizeof(Line) > limit) return std::nullopt;
  const std::int64_t start =
      alignment +
      round_up((problem.m + problem.n) * problem.batch * std::int64_t{sizeof(Line)}, alignment);
  std::optional<Plan> plan = fit_block(problem, (limit - start) / count);
  if (!plan) return std::nullopt;

  const std::int64_t planes = std::int64_t{count} * plan->entries;
  const std::int64_t k = round_up(problem.k, k_granule);
  plan->most_moduli = count;
  plan->surveys_offset = alignment;
  plan->a_offset = start;
  plan->b_offset = plan->a_offset + (planes * plan->rows * k);
  plan->residues_offset = plan->b_offset + (planes * plan->cols * k);
  plan->workspace_bytes = plan->residues_offset + (planes * plan->rows * plan->cols);
  return plan;
}

std::vector<Range> parts_of(std::int64_t total, int part) {
  std::vector<Range> parts;
  for (std::int64_t first = 0; first < total; first += part) {
    parts.push_back(
        {static_cast<int>(first), static_cast<int>(std::min<std::int64_t>(part, total - first))});
  }
  return parts;
}

}  // namespace

std::optional<Plan> make_plan(const GemmProblem& problem, const hopper::Hardware& hardware,
                              std::int64_t limit) {
  if (problem.input != Type::fp64 || problem.k > deepest_k) return std::nullopt;
  const auto pays = [&](const Plan& plan, int count) {
    return estimate_seconds(problem, hardware, plan, count) < native_seconds(problem, hardware);
  };
  std::optional<Plan> plan = plan_for(problem, limit, most_moduli);
  if (!plan) return std::nullopt;
  // Whoever asks for a plan that does not pay wants to see it work, and gets all the moduli.
  if (!pays(*plan, ordinary_moduli)) return plan;
  int count = most_moduli;
  while (count > ordinary_moduli && !pays(*plan, count)) --count;
  plan = plan_for(problem, limit, count);
  if (plan) plan->beats_native = true;
  return plan;
}

std::vector<Block> blocks_of(const GemmProblem& problem, const Plan& plan) {
  std::vector<Block> blocks;
  for (const Range entries : parts_of(problem.batch, plan.entries)) {
    for (const Range cols : parts_of(problem.n, plan.cols)) {
      for (const Range rows : parts_of(problem.m, plan.rows))
        blocks.push_back({entries, rows, cols});
    }
  }
  return blocks;
}

GemmProblem products_of(const Block& block, int k, int count) {
  return make_gemm_problem(Type::int8, padded_lines(block.rows.count),
                           padded_lines(block.cols.count), padded_k(k), Layout::tn,
                           std::int64_t{count} * block.entries.count);
}

}  // namespace matdyno::cuda::split::fp64
