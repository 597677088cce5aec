#include "backends/cuda/gemm/hopper/plan.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "backends/cuda/gemm/hopper/layer/plan.hpp"
#include "backends/cuda/gemm/hopper/tuning.hpp"
#include "backends/cuda/gemm/portable/choice.hpp"

namespace matdyno::cuda::hopper {
namespace {

constexpr std::int64_t mebibyte = 1 << 20;
constexpr std::int64_t spare_workspace = 64 * mebibyte;
constexpr int workspace_alignment = 256;
constexpr int flag_bytes = 4;

/// TMA's coordinates are ints, and the last tile may hang over the edge.
constexpr std::int64_t most_extent = (std::int64_t{1} << 31) - 2048;
constexpr int most_box_lines = 256;
constexpr std::int64_t most_stride_bytes = (std::int64_t{1} << 40) - 1;

bool suits_tma(const Matrix& matrix) {
  return matrix.has_aligned_lines() && std::max(matrix.line_stride, matrix.layer_stride) <=
                                           most_stride_bytes / matrix.element_bytes;
}

Operand plan_operand(const Matrix& given, bool must_be_k_major) {
  Operand operand{.given = given, .repacked = std::nullopt};
  const bool k_major = given.k_major || must_be_k_major;
  if (suits_tma(given) && k_major == given.k_major) return operand;
  // Whole cache lines load fastest, but the padding must not eat the spare workspace.
  const Matrix roomy = given.packed(k_major, line_bytes);
  const bool affordable = roomy.packed_bytes() - given.bytes() <= spare_workspace / 4;
  operand.repacked = affordable ? roomy : given.packed(k_major);
  return operand;
}

/// Each block that shares an operand fetches whole swizzle patterns of eight lines.
bool can_load(const Operand& operand, int extent, int sharers, bool takes_part_panel) {
  if (extent > sharers * most_box_lines) return false;
  const Matrix& matrix = operand.loaded();
  if (matrix.k_major) return extent % (8 * sharers) == 0;
  const int side = line_bytes / matrix.element_bytes;
  return (extent % side == 0 || takes_part_panel) && side % (8 * sharers) == 0;
}

/// Whether the kernel can take an operand that is not k-major.
bool takes_panels(const Plan& plan, bool of_rows) {
  if (is_wide(plan.math)) return true;
  if (is_16_bit(plan.math)) return !of_rows || !plan.is_layer;
  return of_rows ? plan.variant.tile.is_turned() : plan.variant.turns_cols;
}

/// Turning an operand is of no use if it must be copied anyway.
bool turns_what_it_should(const Plan& plan) {
  const auto is_turned = [](const Operand& operand) {
    return !operand.repacked && !operand.given.k_major;
  };
  const Variant& variant = plan.variant;
  const bool can_turn_cols = variant.tile.form == Form::turned_both && is_turned(plan.col_operand);
  if (variant.turns_cols && !can_turn_cols) return false;
  return !variant.tile.is_turned() || is_turned(plan.row_operand);
}

/// Sums are added in quads, and a quad of gates must meet a whole one.
bool can_split(const GemmProblem& p) {
  return p.groups == 0 && (p.activation != Activation::swiglu || output_columns(p) % 4 == 0);
}

bool stages_transposed(const GemmProblem& p, const Plan& plan) {
  const Variant& variant = plan.variant;
  return variant.swapped && variant.splits == 1 && size_of(p.output) == 2 && p.beta == 0 &&
         can_stage_transposed(plan.math, variant.tile, plan.is_layer);
}

bool takes_short_way(const GemmProblem& p, const Plan& plan) {
  const Type usual = is_fp8(p.input) ? Type::bf16 : p.input;
  if (plan.variant.parts > 1 || plan.variant.splits > 1 || p.output != usual || p.beta != 0)
    return false;
  if (plan.variant.swapped && !plan.stages_transposed) return false;
  if (!plan.is_layer) return p.alpha == 1;
  return layer_has_short_way(plan.math, plan.variant.tile) &&
         (is_fp8(p.input) ? p.activation == Activation::none : p.activation != Activation::swiglu);
}

/// That of a 16-bit layer always activates.
bool takes_short_kernel(const GemmProblem& p, const Plan& plan) {
  return plan.takes_short_way && !plan.variant.shared_tail && !plan.variant.swapped &&
         has_short_kernel(plan.math, plan.variant.tile, plan.is_layer) &&
         (!plan.is_layer || is_fp8(p.input) || is_smooth(p.activation));
}

void lay_out_workspace(Plan& plan, const GemmProblem& problem) {
  const auto reserve = [&](std::int64_t bytes) {
    return std::exchange(plan.workspace_bytes,
                         plan.workspace_bytes + round_up(bytes, workspace_alignment));
  };
  const Variant& variant = plan.variant;
  const GroupRoom room = problem.groups > 0 ? room_for_groups(problem, plan)
                                            : GroupRoom{.pieces = plan.schedule.pieces()};
  const std::int64_t slots = room.pieces * variant.cluster_size();
  reserve(slots * variant.tile.consumer_warps() * flag_bytes);
  plan.rally_offset = reserve(plan.rallies.count > 0 ? flag_bytes : 0);
  plan.sums_offset = reserve(variant.splits > 1 ? plan.partials.packed_bytes()
                                                : slots * variant.tile.rows * variant.tile.cols *
                                                      bytes_of_sum(plan.math));
  plan.list_offset = reserve(room.list_bytes);
  for (Operand* operand : {&plan.row_operand, &plan.col_operand}) {
    if (operand->repacked) operand->offset = reserve(operand->repacked->packed_bytes());
  }
}

}  // namespace

int Hardware::clusters(int size) const {
  const std::array by_size{0, sms, pairs, triples, quads, 0, sextets, 0, octets};
  return size < std::ssize(by_size) ? by_size.at(size) : 0;
}

int Plan::stage_bytes() const {
  const Tile tile = variant.tile;
  if (!is_16_bit(math) || col_operand.loaded().k_major) return tile.stage_bytes();
  return (tile.rows + static_cast<int>(round_up(tile.cols, panel_side))) * line_bytes;
}

std::string Variant::name() const {
  std::string name = !tile.is_wide()          ? "wgmma-"
                     : tile.form == Form::fma ? "ring-fma-"
                                              : "ring-mma-";
  name += std::to_string(tile.rows) + "x" + std::to_string(tile.cols);
  if (cluster_size() > 1) {
    name += "-c" + std::to_string(cluster_rows) + "x" + std::to_string(cluster_cols);
  }
  if (idle_rows > 0) name += "-rows" + std::to_string(rows());
  if (swapped) name += "-swap";
  if (tile.is_turned()) name += turns_cols ? "-turn2" : "-turn";
  if (parts > 1) name += "-join" + std::to_string(parts);
  if (splits > 1) name += "-split" + std::to_string(splits);
  if (shared_tail) name += "-tail";
  if (lean) name += "-lean";
  return name;
}

bool is_bound_by_memory(const GemmProblem& p, const Hardware& hardware) {
  const double fma_per_cycle = is_wide(math_of(p)) ? 128 : 4096.0 / size_of(p.input);
  const double outputs = static_cast<double>(p.m) * p.n * p.batch;
  const double bytes = static_cast<double>(matrix_a(p).bytes() + matrix_b(p).bytes()) +
                       (outputs * size_of(p.output));
  return bytes / hardware.memory_bytes_per_s >
         outputs * p.k / (fma_per_cycle * hardware.sms * portable::hopper_cycles_per_s);
}

Math math_of(const GemmProblem& problem) {
  switch (problem.input) {
    case Type::bf16:
      return Math::bf16;
    case Type::fp16:
      return problem.accumulator == Type::fp16 ? Math::fp16_narrow : Math::fp16;
    case Type::tf32:
      return Math::tf32;
    case Type::e4m3:
      return problem.fast_accumulation ? Math::e4m3 : Math::e4m3_promoted;
    case Type::e5m2:
      return problem.fast_accumulation ? Math::e5m2 : Math::e5m2_promoted;
    case Type::int8:
      return problem.scaling == Scaling::block ? Math::int8_promoted : Math::int8;
    case Type::fp64:
      return Math::fp64;
    default:
      return Math::fp32;
  }
}

GemmProblem product_of(GemmProblem problem, const Variant& variant) {
  if (variant.splits == 1) return problem;
  problem.alpha = 1;
  problem.beta = 0;
  if (problem.scaling != Scaling::block) problem.scaling = Scaling::none;
  problem.bias = false;
  problem.activation = Activation::none;
  return problem;
}

std::optional<Plan> make_plan(const GemmProblem& whole, const Variant& variant,
                              const Hardware& hardware) {
  // The producers' multicast masks and `Hardware` reach no further.
  if (variant.cluster_rows > 4 || variant.cluster_size() > 8) return std::nullopt;
  if (variant.splits > 1 && !can_split(whole)) return std::nullopt;
  const GemmProblem problem = product_of(whole, variant);
  const Math math = math_of(problem);
  const bool is_layer = !suits_plain_kernels(problem) || !has_kernel(math, variant.tile);
  if ((is_layer && !can_solve_layer(problem, math, variant)) ||
      (is_wide(math) && (variant.swapped || variant.idle_rows > 0)) ||
      (variant.lean && !variant.tile.can_be_lean()) ||
      std::max({problem.m, problem.n, problem.k}) > most_extent) {
    return std::nullopt;
  }
  const std::optional<Schedule> schedule = make_schedule(problem, variant, hardware);
  if (!schedule) return std::nullopt;

  Plan plan;
  plan.variant = variant;
  plan.math = math;
  plan.is_layer = is_layer;
  plan.schedule = *schedule;
  plan.needs_aligned_output = needs_aligned_output(problem);
  plan.has_tensor_factor = is_layer && is_promoted(math) && problem.scaling == Scaling::tensor &&
                           matrices_of_b(problem) == 1;
  plan.stages_transposed = stages_transposed(problem, plan);
  plan.takes_short_way = takes_short_way(problem, plan);
  plan.takes_short_kernel = takes_short_kernel(problem, plan);
  const bool gated = problem.activation == Activation::swiglu;
  const Matrix rows = variant.swapped ? matrix_b(problem) : matrix_a(problem);
  const Matrix cols = variant.swapped ? matrix_a(problem) : matrix_b(problem);
  // A box cannot start in the middle of a vector.
  const bool ragged_half = gated && cols.inner / 2 * cols.element_bytes % vector_bytes != 0;
  plan.row_operand = plan_operand(rows, !takes_panels(plan, true));
  plan.col_operand = plan_operand(cols, !takes_panels(plan, false) || ragged_half);
  if (!turns_what_it_should(plan) ||
      !can_load(plan.row_operand, variant.rows(), variant.cluster_cols, false) ||
      !can_load(plan.col_operand, variant.tile.cols / (gated ? 2 : 1), variant.cluster_rows,
                is_16_bit(math) && !is_layer && variant.tile.takes_col_panels())) {
    return std::nullopt;
  }
  tune(plan, problem, hardware);
  if (plan.tuning.stages < std::max(stages_to_join(plan), 3)) return std::nullopt;
  plan.skips_idle_rows = should_skip_idle_rows(problem, plan, hardware);
  if (variant.splits > 1) {
    const Matrix sums{.element_bytes = bytes_of_sum(math),
                      .inner = problem.n,
                      .outer = problem.m,
                      .layers = problem.batch * variant.splits};
    plan.partials = sums.packed(sums.k_major, 4 * sums.element_bytes);
  }

  lay_out_workspace(plan, problem);
  if (std::cmp_greater(plan.workspace_bytes, plan.operand_bytes() + spare_workspace))
    return std::nullopt;
  return plan;
}

}  // namespace matdyno::cuda::hopper
