#include "backends/cuda/gemm/hopper/cost_model.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>

#include "backends/cuda/gemm/hopper/cost_constants.hpp"
#include "backends/cuda/gemm/hopper/layer/plan.hpp"
#include "backends/gpu/gemm/cost_model.hpp"

namespace matdyno::cuda::hopper {
namespace {

using namespace cost;
using gpu::sector_bytes;

/// Limits that are close together hinder each other, so this lies a little above the largest.
template <class... Times>
double slowest(Times... times) {
  const auto square = [](double x) { return x * x; };
  return std::sqrt(std::sqrt(std::sqrt((square(square(square(times))) + ...))));
}

/// What one operand asks of an SM in each k-block.
struct Side {
  Side(const Operand& operand, int tile_extent, int tiles, int sharers, int readers)
      : bytes(static_cast<double>(operand.given.bytes())), k_major(operand.loaded().k_major) {
    const Matrix& matrix = operand.loaded();
    const int depth = line_bytes / matrix.element_bytes;
    extent = k_major ? matrix.outer : matrix.inner;
    const std::int64_t used = std::min<std::int64_t>(tile_extent, extent);
    lines = static_cast<double>(round_up(used, k_major ? 1 : depth));

    const auto misaligned = [&](int unit) {
      return gpu::misaligned_share(matrix.line_stride, k_major ? 0 : tile_extent,
                                   matrix.element_bytes, unit);
    };
    straddling = misaligned(line_bytes);
    const double zeros = 1 - (static_cast<double>(matrix.inner) / round_up(matrix.inner, depth));
    fetched = lines / sharers *
              (1 + (straddling * straddling_effort) + (misaligned(sector_bytes) * ragged_effort) +
               (zeros * (k_major ? zero_effort : panel_zero_effort)));
    mean_fetched = fetched * std::min(1.0, static_cast<double>(extent) / tiles / used);
    // Requests for one line merge on their way to L2, unless they are multicasts.
    const double merged = 1 / (1 + (merging * (readers - 1)));
    mean_served = mean_fetched * (sharers > 1 ? multicast_effort : merged);
  }

  double bytes;
  bool k_major;
  std::int64_t extent = 0;
  double lines = 0;       ///< Those that the SM receives.
  double straddling = 0;  ///< Their share that lies in two cache lines.
  /// Those that it asks for, weighted by their effort. The mean is over all tiles.
  double fetched = 0, mean_fetched = 0;
  double mean_served = 0;  ///< Those that L2 has to serve.
};

class Estimate {
 public:
  Estimate(const GemmProblem& problem, const Plan& plan, const Hardware& hardware)
      : problem_(problem),
        plan_(plan),
        variant_(plan.variant),
        tile_(variant_.tile),
        schedule_(plan.schedule),
        hardware_(hardware),
        sums_(tile_.rows * tile_.cols),
        rows_(plan.row_operand, variant_.rows(), schedule_.rows() * variant_.cluster_rows,
              variant_.cluster_cols, wave_cols()),
        cols_(plan.col_operand, tile_.cols, schedule_.cols * variant_.cluster_cols,
              variant_.cluster_rows, wave_rows()),
        waves_(static_cast<double>(ceil_div(schedule_.whole_tiles, schedule_.workers))),
        mean_blocks_(static_cast<double>(schedule_.whole_tiles + schedule_.shared_tiles) *
                     variant_.cluster_size() * schedule_.k_blocks / variant_.splits / hardware.sms),
        is_cold_(is_bound_by_memory(problem, hardware)),
        block_ns_(block_ns()),
        store_ns_(store_ns()) {}

  [[nodiscard]] double total_ns() const {
    return start_ns() + slowest(busiest_sm_ns() + power_ns(), memory_ns()) + finish_ns() +
           repacking_ns(plan_.row_operand) + repacking_ns(plan_.col_operand);
  }

 private:
  /// See `Epilogue`.
  enum class Way : std::uint8_t { staged, staged_transposed, direct, by_lanes };

  /// The tiles across and down the patch that one wave covers.
  [[nodiscard]] int wave_cols() const {
    return std::min(schedule_.cols,
                    static_cast<int>(ceil_div(schedule_.workers, schedule_.band_rows.value())));
  }
  [[nodiscard]] int wave_rows() const {
    return std::min(schedule_.rows(), static_cast<int>(ceil_div(schedule_.workers, wave_cols())));
  }

  [[nodiscard]] double operand_bytes() const { return static_cast<double>(plan_.operand_bytes()); }

  [[nodiscard]] double transfer_ns(double bytes) const {
    return bytes / (memory_efficiency * hardware_.memory_bytes_per_s) * 1e9;
  }

  /// The k-blocks of the busiest SM.
  [[nodiscard]] double most_blocks() const {
    return (waves_ * ceil_div(schedule_.k_blocks, variant_.splits * variant_.parts)) +
           (variant_.shared_tail ? schedule_.owner_depth() : 0);
  }

  [[nodiscard]] double mean_fetched_lines() const {
    return mean_blocks_ * (rows_.mean_fetched + cols_.mean_fetched);
  }

  [[nodiscard]] double served_lines() const {
    return mean_blocks_ * (rows_.mean_served + cols_.mean_served);
  }

  /// In a layer, a warpgroup without rows does nothing.
  [[nodiscard]] double busy_rows() const {
    if (!plan_.is_layer) return tile_.rows;
    return static_cast<double>(round_up(std::min<std::int64_t>(variant_.rows(), rows_.extent), 64));
  }

  [[nodiscard]] double sum_bytes() const { return sums_ * bytes_of_sum(plan_.math); }

  /// Whether the next launch finds free SMs.
  [[nodiscard]] bool has_room() const {
    return 2 * schedule_.workers <= hardware_.clusters(variant_.cluster_blocks());
  }

  [[nodiscard]] double wide_arithmetic_ns() const {
    const bool is_half_empty =
        tile_.rows > 128 ? 2 * rows_.extent <= tile_.rows : 2 * cols_.extent <= tile_.cols;
    const double busy_sums = sums_ * (is_half_empty ? half_empty_share : 1);
    if (tile_.form == Form::mma)
      return (busy_sums * mma_ns_per_sum) + mma_block_ns +
             ((tile_.rows + tile_.cols) * mma_ns_per_line);
    const int turned = (rows_.k_major ? tile_.rows : 0) + (cols_.k_major ? tile_.cols : 0);
    const double depth_share =
        static_cast<double>(round_up(problem_.k, 8)) / round_up(problem_.k, 32);
    const double conflicts = tile_.cols % 3 == 0 ? fma_conflict_factor : 1;
    return (depth_share * conflicts * busy_sums * (fma_ns_per_sum + (fma_read_ns / sums_))) +
           (turned * fma_ns_per_turned_line);
  }

  [[nodiscard]] double arithmetic_ns() const {
    if (tile_.is_wide()) return wide_arithmetic_ns();
    const double product_ns = busy_rows() * tile_.cols * ns_per_sum;
    double turning_ns = variant_.turns_cols ? tile_.cols * ns_per_turned_line : 0;
    if (tile_.is_turned() && tile_.rows == 64) turning_ns += lone_turned_ns;
    if (!is_promoted(plan_.math)) return product_ns + turning_ns;
    // A warpgroup multiplies, waits and adds. Meanwhile only the others can use the matrix unit.
    double chain_ns = promotion_ns + (tile_.cols * promotion_ns_per_col);
    if (problem_.scaling == Scaling::block)
      chain_ns += is_narrow(tile_) ? narrow_scales_ns : block_scales_ns;
    if (tile_.is_turned()) chain_ns += promoted_turned_ns;
    if (overlaps_promotion(plan_.math, tile_)) chain_ns *= overlapped_chain_share;
    return slowest(product_ns, chain_ns) + turning_ns;
  }

  /// In a single wave the SMs run in step. Pairs then lose by multicasting the operand that more
  /// of them read, whose requests would have merged.
  [[nodiscard]] double pairing_ns() const {
    if (variant_.cluster_size() != 2 || schedule_.whole_tiles > schedule_.workers) return 0;
    const double down = wave_rows() * variant_.cluster_rows;
    const double across = wave_cols() * variant_.cluster_cols;
    const double share = (variant_.cluster_rows == 2 ? down : across) / (down + across);
    return share * share * pairing_loss_ns;
  }

  [[nodiscard]] double block_ns() const {
    const double latency_ns =
        (is_cold_ ? memory_latency_ns : l2_latency_ns) + (plan_.is_layer ? layer_latency_ns : 0);
    const bool runs_dry = plan_.tuning.stages == 3 && !is_promoted(plan_.math);
    return slowest(arithmetic_ns() * (runs_dry ? short_ring_factor : 1),
                   (rows_.lines + cols_.lines) *
                       (tile_.is_turned() ? ns_per_received_turned_line : ns_per_received_line),
                   (rows_.fetched + cols_.fetched) * ns_per_fetched_line, shortest_block_ns,
                   latency_ns / (plan_.tuning.stages - 1)) +
           pairing_ns();
  }

  [[nodiscard]] int stored_size() const {
    return std::max(variant_.splits > 1 ? 4 : 0, size_of(problem_.output));
  }

  /// The share of the output's rows that start within a `unit` of bytes.
  [[nodiscard]] double misaligned_output(int unit) const {
    const std::int64_t stride = variant_.splits > 1 ? plan_.partials.line_stride : problem_.ldd;
    return gpu::misaligned_share(stride, variant_.swapped ? variant_.rows() : tile_.cols,
                                 stored_size(), unit);
  }

  [[nodiscard]] Way way_out() const {
    const auto whole = [&](std::int64_t count) {
      return count * stored_size() % vector_bytes == 0;
    };
    if (variant_.splits == 1 && !(whole(problem_.n) && whole(problem_.ldd))) return Way::by_lanes;
    if (tile_.is_wide()) return Way::direct;
    if (!variant_.swapped) return Way::staged;
    if (plan_.stages_transposed) return Way::staged_transposed;
    const int widest_direct = size_of(problem_.output) == 2 ? 32 : 64;
    return tile_.is_turned() || tile_.cols <= widest_direct ? Way::direct : Way::by_lanes;
  }

  /// How long a tile's way out takes, when nothing else runs.
  [[nodiscard]] double store_ns() const {
    const double inside = std::min<double>(variant_.rows(), rows_.extent) *
                          std::min<double>(tile_.cols, cols_.extent);
    const double bytes = std::lerp(sums_, inside, inside_store_share) * stored_size() *
                         (1 + (misaligned_output(sector_bytes) * ragged_store_effort));
    const double chunks_ns =
        ceil_div(tile_.cols, tile_.chunk_cols(stored_size())) * store_ns_per_chunk;
    switch (way_out()) {
      case Way::staged:
        return (tile_.rows == 64 ? 0 : bytes * store_ns_per_byte) + chunks_ns;
      case Way::staged_transposed:
        return (bytes * transposed_ns_per_byte) + chunks_ns;
      case Way::direct:
        return bytes * (tile_.form == Form::mma ? mma_store_ns_per_byte : direct_ns_per_byte);
      case Way::by_lanes:
        break;
    }
    if (tile_.is_wide()) return bytes * wide_lane_ns_per_byte;
    return ((tile_.cols * lane_ns_per_col) + (sums_ * lane_ns_per_sum) +
            (ceil_div(tile_.cols, tile_.chunk_cols(4)) * lane_ns_per_chunk)) *
           (variant_.swapped ? transposed_lane_factor : 1);
  }

  /// How much of that the arithmetic waits for, if another tile follows.
  [[nodiscard]] double exposed_store_share() const {
    if (tile_.is_wide()) {
      const bool lags = plan_.tuning.lag > 0 && schedule_.k_blocks >= plan_.tuning.stages;
      return lags ? lagged_store_share : wide_store_share;
    }
    if (way_out() != Way::staged && way_out() != Way::staged_transposed)
      return unstaged_store_share;
    if (is_promoted(plan_.math)) return plan_.is_layer ? handed_store_share : promoted_store_share;
    if (!tile_.can_defer_output()) return undeferred_store_share;
    return stored_size() == 4 && tile_.cols > 128 ? half_deferred_store_share
                                                  : deferred_store_share;
  }

  [[nodiscard]] double layer_ns() const {
    if (!plan_.is_layer)
      return problem_.scaling == Scaling::row && variant_.splits == 1
                 ? tile_.cols * scale_ns_per_col
                 : 0;
    if (problem_.scaling == Scaling::block) return tile_.cols > 64 ? 0 : narrow_scaled_tile_ns;
    if (suits_plain_kernels(problem_) && problem_.scaling != Scaling::row) return 0;
    const double fixed_ns = plan_.takes_short_way ? short_layer_tile_ns : layer_tile_ns;
    if (!is_smooth(problem_.activation)) return fixed_ns;
    return fixed_ns +
           (tile_.cols * (tile_.cols == 256 ? late_activation_ns_per_col : activation_ns_per_col));
  }

  [[nodiscard]] double next_tile_ns() const {
    if (tile_.is_wide()) return tile_.form == Form::fma ? fma_tile_ns : mma_tile_ns;
    if (plan_.takes_short_kernel) return 0;
    const double promoted_ns = tile_.rows == 64 ? lone_tile_ns : 0;
    return (is_promoted(plan_.math) ? promoted_ns : tile_ns) + (tile_.cols * tile_ns_per_col);
  }

  [[nodiscard]] double busiest_sm_ns() const {
    double multiplying_ns = most_blocks() * block_ns_;
    if (variant_.shared_tail) {
      const double piece_ns =
          (schedule_.piece_depth * block_ns_) + handover_ns + (sum_bytes() * handover_ns_per_byte);
      multiplying_ns = std::max(multiplying_ns,
                                (waves_ * schedule_.k_blocks * block_ns_) +
                                    (ceil_div(schedule_.pieces(), schedule_.helpers()) * piece_ns));
    }
    const double changes = waves_ - (variant_.shared_tail ? 0 : 1);
    const double change_ns = next_tile_ns() + (store_ns_ * exposed_store_share()) + layer_ns();
    return slowest(multiplying_ns + (changes * change_ns),
                   changes * (shortest_tile_ns + (store_ns_ * overlapped_store_factor)));
  }

  [[nodiscard]] double power_ns() const {
    const double fetching_ns =
        (served_lines() *
         (variant_.parts > 1 ? joined_power_ns_per_served_line : power_ns_per_served_line)) +
        (mean_fetched_lines() * power_ns_per_fetched_line);
    if (tile_.is_wide()) return fetching_ns;
    // Each warpgroup reads all of the column operand from shared memory.
    const double row_reads = tile_.cols > tile_.widest_wgmma() ? 1 + second_read_effort : 1;
    const double reading_ns = busy_rows() / 64 * ((64 * row_reads) + tile_.cols) *
                              (is_cold_ ? cold_power_ns_per_read_line : power_ns_per_read_line);
    const double sum_ns = is_promoted(plan_.math) ? promoted_power_ns_per_sum : 0;
    return fetching_ns + (mean_blocks_ * (reading_ns + (busy_rows() * tile_.cols * sum_ns)));
  }

  /// What it costs that several clusters miss the same lines at once.
  [[nodiscard]] double contention_ns(const Side& side, int readers, int cluster_extent) const {
    // A cluster shares the cache lines at the edges of its panels with its neighbours, which a
    // shared tail puts out of step.
    const double edge_ns = side.k_major || !variant_.shared_tail
                               ? 0
                               : tail_edge_ns * depth_of(plan_.math) / cluster_extent;
    return side.bytes / line_bytes / hardware_.sms *
           ((std::log2(std::min(readers, 8)) * cold_ns_per_doubling) + (side.straddling * edge_ns));
  }

  [[nodiscard]] double writing_bytes() const {
    const double bytes = static_cast<double>(problem_.m) * output_columns(problem_) *
                         problem_.batch * size_of(problem_.output) * (problem_.beta == 0 ? 1 : 2);
    const double tiles_in_turn = waves_ + (variant_.shared_tail ? 1 : 0);
    // A cache line that two warps fill may be written twice, and more so if they are far apart in
    // time.
    const double straddling =
        misaligned_output(line_bytes) * straddling_write_effort * sums_ / (128 * 256);
    return bytes * write_effort *
           (1 + straddling + (misaligned_output(sector_bytes) * ragged_write_effort)) *
           (1 - (late_write_share / tiles_in_turn));
  }

  [[nodiscard]] double prefetch_gain() const {
    const auto streams_early = [](const Operand& operand) {
      return operand.read_once && operand.prefetch_depth > 0;
    };
    if (!streams_early(plan_.row_operand) && !streams_early(plan_.col_operand)) return 0;
    const double longer_ns = variant_.shared_tail ? tail_prefetch_gain_ns : 0;
    return (plan_.is_layer ? layer_prefetch_gain_ns : 0) +
           (variant_.splits > 1 ? split_prefetch_gain_ns : longer_ns);
  }

  [[nodiscard]] double memory_ns() const {
    // Each half of L2 keeps a copy of what the other's SMs read, so operands spill early.
    const double missing =
        is_cold_
            ? 1
            : std::clamp(((operand_bytes() / hardware_.l2_bytes) - kept_share_of_l2) * spill_factor,
                         0.0, 1.0);
    const double reread_lines =
        std::max(mean_fetched_lines() - (operand_bytes() / line_bytes / hardware_.sms), 0.0);
    const double imbalance = (most_blocks() / mean_blocks_) - 1;
    const double reading_share = operand_bytes() / (operand_bytes() + writing_bytes());
    const double imbalance_share =
        tile_.is_wide() ? wide_share_of_imbalance : cold_share_of_imbalance;
    const double time =
        (transfer_ns(operand_bytes() + writing_bytes()) *
         (1 + (imbalance * imbalance_share * reading_share) + (ring_effort / plan_.tuning.stages) +
          (variant_.cluster_size() == 8 ? octet_effort : 0))) +
        (reread_lines * cold_ns_per_reread_line) +
        contention_ns(rows_, schedule_.cols, variant_.rows() * variant_.cluster_rows) +
        contention_ns(cols_, schedule_.rows(), tile_.cols * variant_.cluster_cols) -
        prefetch_gain();
    return missing * std::max(time, 0.0);
  }

  [[nodiscard]] double first_wide_block_ns() const {
    return first_wide_block_share * std::min(busiest_sm_ns(), memory_ns()) / most_blocks();
  }

  [[nodiscard]] double start_ns() const {
    const double lines = rows_.lines + cols_.lines;
    const double time =
        (is_cold_ ? cold_launch_ns + (lines * cold_first_ns_per_line)
                  : launch_ns + (lines * first_ns_per_line)) +
        (std::log2(variant_.cluster_size()) * (plan_.is_layer ? layer_cluster_ns : cluster_ns)) +
        (tile_.is_wide() ? wide_start_ns + first_wide_block_ns() : 0) +
        (schedule_.workers * variant_.cluster_blocks() * start_ns_per_block);
    if (has_room()) return time;
    // A block that finds no room beside the previous kernel's starts late. One that does may
    // instead share its SM with a block of its own launch.
    if (!variant_.lean) return time + (is_cold_ ? cold_late_start_ns : late_start_ns);
    const bool has_neighbours =
        variant_.splits > 1 || plan_.row_operand.repacked || plan_.col_operand.repacked;
    return time +
           (most_blocks() * block_ns_ * (has_neighbours ? crowded_lean_slowdown : lean_slowdown));
  }

  /// What nothing overlaps: the last tile's way out.
  [[nodiscard]] double finish_ns() const {
    const double parts = variant_.parts;
    double time = (store_ns_ / parts) + (layer_ns() * last_layer_share) +
                  (tile_.is_wide() ? 0 : arithmetic_ns() * last_block_share);
    if (!plan_.takes_short_way || variant_.shared_tail) time += long_way_ns;
    if (variant_.shared_tail)
      time += schedule_.pieces_per_tile * (exchange_ns + (sum_bytes() * exchange_ns_per_byte));
    if (parts > 1) {
      const double used =
          std::min<double>(variant_.rows(), round_up(rows_.extent, warp_rows)) / tile_.rows;
      time += join_ns + (variant_.cluster_blocks() * join_ns_per_block) +
              (sum_bytes() * used * (1 - (1 / parts)) * join_ns_per_byte);
    }
    if (variant_.splits > 1) {
      time += reduce_ns + (is_plain(problem_) ? 0 : layer_reduce_ns) +
              (plan_.partials.bytes() * reduce_ns_per_byte) +
              (tile_.trades_registers() && !has_room() ? late_reduce_ns : 0);
    }
    return time;
  }

  [[nodiscard]] double repacking_ns(const Operand& operand) const {
    if (!operand.repacked) return 0;
    const Matrix& from = operand.given;
    const double moving_ns =
        transfer_ns(static_cast<double>(from.bytes() + operand.repacked->packed_bytes()));
    if (from.k_major == operand.repacked->k_major) return repack_ns + (moving_ns * repack_effort);
    const auto patches =
        static_cast<double>(ceil_div(from.inner, 64) * ceil_div(from.outer, 64) * from.layers);
    return transpose_ns + (patches * transpose_ns_per_patch) + (moving_ns * transpose_effort);
  }

  const GemmProblem& problem_;
  const Plan& plan_;
  const Variant& variant_;
  Tile tile_;
  const Schedule& schedule_;
  const Hardware& hardware_;
  double sums_;
  Side rows_, cols_;
  double waves_;
  double mean_blocks_;  ///< The k-blocks of an SM that had exactly its share.
  bool is_cold_;
  double block_ns_, store_ns_;
};

}  // namespace

double estimate_seconds(const GemmProblem& problem, const Plan& plan, const Hardware& hardware) {
  return Estimate(problem, plan, hardware).total_ns() * 1e-9;
}

}  // namespace matdyno::cuda::hopper
