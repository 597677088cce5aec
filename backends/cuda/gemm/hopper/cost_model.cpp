#include "backends/cuda/gemm/hopper/cost_model.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <utility>

namespace matdyno::cuda::hopper {
namespace {

// Times are in nanoseconds. The constants were fitted to timings of the variants on an H200.

// One k-block on one SM.
constexpr double ns_per_sum = 0.0156;
constexpr double ns_per_line = 1;
constexpr double ns_per_straddling_fetch = 1.56;
constexpr double shortest_block_ns = 152;
constexpr double straddling_factor = 1.21;
constexpr double promotion_factor = 1.06;
constexpr double undeferred_ns_per_sum = 0.0162;
constexpr double l2_latency_ns = 753;
constexpr double memory_latency_ns = 1270;

// The clock falls as power rises, so work anywhere on the chip slows everything.
constexpr double power_ns_per_sum = 0.00394;
constexpr double power_ns_per_line = 0.0606;
constexpr double power_ns_per_fetched_line = 0.0111;

/// The SMs of a GPC share its path to L2, so a few of them cannot draw all the memory's bandwidth.
constexpr double cold_ns_per_line = 2.63;
constexpr double memory_efficiency = 0.834;
constexpr double cold_ns_per_reread_line = 0.271;

// Once in a launch, or in a tile.
constexpr double launch_ns = 1350;
constexpr double late_start_ns = 505;
constexpr double cluster_ns = 70.4;
constexpr double tile_ns = 151;
constexpr double store_ns_per_byte = 0.0234;
constexpr double lane_store_ns_per_sum = 0.174;
constexpr double exchange_ns = 611;
constexpr double exchange_ns_per_sum = 0.0585;
constexpr double reduce_ns = 2050;
constexpr double reduce_ns_per_byte = 0.000226;
constexpr double repack_ns = 2470;

/// Limits that are close together hinder each other, so this lies a little above the largest.
template <class... Times>
double slowest(Times... times) {
  constexpr double sharpness = 8;
  return std::pow((std::pow(times, sharpness) + ...), 1 / sharpness);
}

class Estimate {
 public:
  Estimate(const GemmProblem& problem, const Plan& plan, const Hardware& hardware)
      : problem_(problem),
        plan_(plan),
        variant_(plan.variant),
        schedule_(plan.schedule),
        hardware_(hardware),
        sums_(variant_.tile.rows * variant_.tile.cols),
        row_lines_(lines(plan.row_operand, variant_.rows())),
        col_lines_(lines(plan.col_operand, variant_.tile.cols)) {}

  [[nodiscard]] double total_ns() const {
    return start_ns() + slowest(busiest_sm_ns() + power_ns(), memory_ns()) + finish_ns() +
           repacking_ns(plan_.row_operand) + repacking_ns(plan_.col_operand);
  }

 private:
  /// What an SM takes in of an operand for each k-block. Lines that straddle cache lines cost more.
  static double lines(const Operand& operand, int tile_extent) {
    const Matrix& matrix = operand.loaded();
    const auto extent =
        std::min<std::int64_t>(tile_extent, matrix.k_major ? matrix.outer : matrix.inner);
    return extent * (straddles(operand) ? straddling_factor : 1);
  }

  static bool straddles(const Operand& operand) {
    return operand.loaded().line_stride * operand.loaded().element_bytes % line_bytes != 0;
  }

  [[nodiscard]] double operand_bytes() const {
    return static_cast<double>(plan_.row_operand.given.bytes() + plan_.col_operand.given.bytes());
  }

  [[nodiscard]] double outputs() const {
    return static_cast<double>(problem_.m) * problem_.n * problem_.batch;
  }

  [[nodiscard]] double traffic_ns() const {
    const double output_bytes = outputs() * size_of(problem_.output) * (problem_.beta == 0 ? 1 : 2);
    return (operand_bytes() + output_bytes) / (memory_efficiency * hardware_.memory_bytes_per_s) *
           1e9;
  }

  /// Large operands of a product with little arithmetic, such as a layer's weights, are not in L2.
  [[nodiscard]] bool is_cold() const {
    const double arithmetic_ns = outputs() * schedule_.k_blocks * ns_per_sum / hardware_.sms;
    return traffic_ns() > arithmetic_ns && 8 * operand_bytes() > hardware_.l2_bytes;
  }

  [[nodiscard]] double waves() const {
    return static_cast<double>(ceil_div(schedule_.whole_tiles, schedule_.workers));
  }

  [[nodiscard]] double most_blocks() const {
    const int owned = schedule_.k_blocks - (schedule_.pieces_per_tile * schedule_.piece_depth);
    return (waves() * ceil_div(schedule_.k_blocks, variant_.splits)) +
           (variant_.shared_tail ? owned : 0);
  }

  /// The k-blocks of an SM that had exactly its share.
  [[nodiscard]] double mean_blocks() const {
    return static_cast<double>(schedule_.whole_tiles + schedule_.shared_tiles) *
           variant_.cluster_size() * schedule_.k_blocks / variant_.splits / hardware_.sms;
  }

  [[nodiscard]] double fetched_lines() const {
    return (row_lines_ / variant_.cluster_cols) + (col_lines_ / variant_.cluster_rows);
  }

  [[nodiscard]] double block_ns() const {
    const double latency_ns = is_cold() ? memory_latency_ns : l2_latency_ns;
    const bool straddling = straddles(plan_.row_operand) || straddles(plan_.col_operand);
    return slowest(straddling ? fetched_lines() * ns_per_straddling_fetch : 0.0,
                   sums_ * ns_per_sum * (is_promoted(plan_.math) ? promotion_factor : 1),
                   (row_lines_ + col_lines_) * ns_per_line, shortest_block_ns,
                   latency_ns / plan_.tuning.stages);
  }

  [[nodiscard]] bool stores_by_lanes() const {
    const bool aligned = problem_.n * size_of(problem_.output) % vector_bytes == 0 &&
                         problem_.ldd * size_of(problem_.output) % vector_bytes == 0;
    return variant_.swapped || (variant_.splits == 1 && !aligned);
  }

  [[nodiscard]] double busiest_sm_ns() const {
    const bool undeferred = is_promoted(plan_.math) || variant_.tile.rows > 128;
    const double between_tiles_ns = tile_ns + (undeferred ? sums_ * undeferred_ns_per_sum : 0) +
                                    (stores_by_lanes() ? sums_ * lane_store_ns_per_sum : 0);
    return (most_blocks() * block_ns()) +
           ((waves() - (variant_.shared_tail ? 0 : 1)) * between_tiles_ns);
  }

  [[nodiscard]] double power_ns() const {
    return mean_blocks() *
           ((sums_ * power_ns_per_sum) + ((row_lines_ + col_lines_) * power_ns_per_line) +
            (fetched_lines() * power_ns_per_fetched_line));
  }

  [[nodiscard]] double memory_ns() const {
    if (!is_cold()) return 0;
    const double lines_per_sm = operand_bytes() / line_bytes / hardware_.sms;
    const double reread_lines = std::max((mean_blocks() * fetched_lines()) - lines_per_sm, 0.0);
    return slowest(traffic_ns(), lines_per_sm * most_blocks() / mean_blocks() * cold_ns_per_line) +
           (reread_lines * cold_ns_per_reread_line);
  }

  /// A block that finds no room beside the previous kernel's starts late.
  [[nodiscard]] double start_ns() const {
    const bool has_room =
        variant_.lean || 2 * schedule_.workers <= hardware_.clusters(variant_.cluster_size());
    return launch_ns + (has_room ? 0 : late_start_ns) +
           ((variant_.cluster_size() - 1) * cluster_ns);
  }

  /// What nothing overlaps: the last tile's way out.
  [[nodiscard]] double finish_ns() const {
    const int element_bytes = variant_.splits > 1 ? 4 : size_of(problem_.output);
    double time =
        sums_ * (stores_by_lanes() ? lane_store_ns_per_sum : element_bytes * store_ns_per_byte);
    time += schedule_.pieces_per_tile * (exchange_ns + (sums_ * exchange_ns_per_sum));
    if (variant_.splits > 1) time += reduce_ns + (plan_.partials.bytes() * reduce_ns_per_byte);
    return time;
  }

  [[nodiscard]] double repacking_ns(const Operand& operand) const {
    if (!operand.repacked) return 0;
    return repack_ns +
           (2e9 * operand.given.bytes() / (memory_efficiency * hardware_.memory_bytes_per_s));
  }

  const GemmProblem& problem_;
  const Plan& plan_;
  const Variant& variant_;
  const Schedule& schedule_;
  const Hardware& hardware_;
  double sums_;
  double row_lines_, col_lines_;
};

/// The most rows that a narrow tile can leave unused without needing another wave.
int rows_to_spare(const Schedule& schedule, const Variant& variant, const GemmProblem& problem,
                  const Hardware& hardware) {
  if (variant.tile.cols > 64) return 0;
  const int workers = hardware.clusters(variant.cluster_size());
  const std::int64_t tile_rows = round_up(schedule.whole_tiles, workers) /
                                 (schedule.cols * problem.batch) * variant.cluster_rows;
  const std::int64_t needed = ceil_div(variant.swapped ? problem.n : problem.m, tile_rows);
  return variant.tile.rows - static_cast<int>(round_up(needed, warp_rows));
}

/// The ways to keep the SMs busy with one tile, cluster and orientation.
void add_divisions(std::vector<Variant>& variants, Variant variant, const GemmProblem& problem,
                   const Hardware& hardware) {
  const auto schedule = make_schedule(problem, variant, hardware);
  if (!schedule) return;
  const int most_splits = std::min(
      hardware.clusters(variant.cluster_size()) / schedule->whole_tiles, schedule->k_blocks / 2);
  const int idle_rows = rows_to_spare(*schedule, variant, problem, hardware);
  for (const bool lean : {false, true}) {
    variant.lean = lean;
    variants.push_back(variant);
    variants.emplace_back(variant).shared_tail = true;
    if (idle_rows > 0) variants.emplace_back(variant).idle_rows = idle_rows;
    for (const int splits : {most_splits, most_splits / 2}) {
      if (splits > 1) variants.emplace_back(variant).splits = splits;
    }
  }
}

std::vector<Variant> list_variants(const GemmProblem& problem, const Hardware& hardware) {
  constexpr std::array<std::pair<int, int>, 4> clusters{{{1, 1}, {2, 1}, {1, 2}, {2, 2}}};
  std::vector<Variant> variants;
  for (const bool swapped : {false, true}) {
    if (swapped && problem.m >= problem.n) continue;
    for (const Tile tile : tiles) {
      for (const auto& [rows, cols] : clusters) {
        // A block with no output at all would only get in the way.
        if ((rows > 1 && (swapped ? problem.n : problem.m) <= tile.rows) ||
            (cols > 1 && (swapped ? problem.m : problem.n) <= tile.cols)) {
          continue;
        }
        add_divisions(variants, {tile, rows, cols, swapped}, problem, hardware);
      }
    }
  }
  return variants;
}

}  // namespace

double estimate_seconds(const GemmProblem& problem, const Plan& plan, const Hardware& hardware) {
  return Estimate(problem, plan, hardware).total_ns() * 1e-9;
}

std::vector<Plan> rank_plans(const GemmProblem& problem, const Hardware& hardware) {
  std::vector<Plan> plans;
  for (const Variant& variant : list_variants(problem, hardware)) {
    if (auto plan = make_plan(problem, variant, hardware)) {
      plan->estimated_seconds = estimate_seconds(problem, *plan, hardware);
      plans.push_back(*plan);
    }
  }
  std::ranges::stable_sort(plans, {}, &Plan::estimated_seconds);
  return plans;
}

}  // namespace matdyno::cuda::hopper
