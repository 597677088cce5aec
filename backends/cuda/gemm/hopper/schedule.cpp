#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>

#include "backends/cuda/gemm/hopper/layer/plan.hpp"
#include "backends/cuda/gemm/hopper/plan.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// Keeps every turn's number, and every coordinate, within an int.
constexpr std::int64_t most_tiles = std::int64_t{1} << 30;

/// In rows of tiles. A wave reads least when its patch is square, unless an operand stays in L2.
double ideal_band(const GemmProblem& p, const Variant& variant, const Schedule& schedule,
                  const Hardware& hardware) {
  const int width = variant.tile.cols * variant.cluster_cols;
  const double square =
      std::sqrt(1.0 * schedule.workers * width / (variant.rows() * variant.cluster_rows));
  if (p.groups > 0) return square;
  const auto rows = static_cast<double>(variant.swapped ? p.n : p.m);
  const auto cols = static_cast<double>(variant.swapped ? p.m : p.n);
  const double line_share = 1.0 * p.k * size_of(p.input) / hardware.l2_bytes;
  const auto stays = [&](double lines) { return lines * line_share < 0.65; };

  // L2 serves pairs best when neighbours ask for the same lines of what they do not multicast.
  if (variant.cluster_size() == 2) {
    const bool is_one_wave = schedule.whole_tiles <= schedule.workers;
    if (variant.cluster_rows == 2 && is_one_wave) return 1;
    if (variant.cluster_cols == 2 && (is_one_wave || stays(2 * rows)))
      return std::ceil(rows / (variant.rows() * variant.cluster_rows));
  }
  if (variant.swapped) return square;
  // Memory takes long rows of output faster than patches.
  if (stays(2 * (rows + cols)) &&
      2 * (rows + cols) * p.k * size_of(p.input) < rows * cols * size_of(p.output)) {
    return square / 2;
  }
  if (stays(cols) && 2 * cols <= schedule.workers * width) return 2;
  return stays(4 * rows) && cols >= 2 * rows ? 2 * square : square;
}

/// Bands of equal height avoid a thin last one.
void lay_bands(Schedule& schedule, int rows, int cols, double ideal) {
  const int height =
      static_cast<int>(ceil_div(rows, std::clamp(std::lround(rows / ideal), 1L, long{rows})));
  schedule.cols = cols;
  schedule.layer_tiles = Divisor(rows * cols);
  schedule.band_rows = Divisor(height);
  schedule.band_tiles = Divisor(height * cols);
  schedule.full_bands = rows / height;
  schedule.last_band_rows = Divisor(std::max(1, rows % height));
}

/// The wide types' k-blocks take longer for each byte of sums.
Sharing sharing_of(Tile tile) {
  if (!tile.is_wide()) return {};
  const double share = tile.form == Form::fma ? 0.15 : 0.5;
  return {.handover_blocks = share * Sharing{}.handover_blocks,
          .adding_blocks = share * Sharing{}.adding_blocks};
}

}  // namespace

TailCut best_tail(int shared, int helpers, int k_blocks, const Sharing& sharing) {
  TailCut best;
  for (int count = 1; count <= sharing.most_pieces; ++count) {
    const auto turns = static_cast<double>(ceil_div(std::int64_t{shared} * count, helpers));
    const int each =
        static_cast<int>((k_blocks - (turns * sharing.handover_blocks)) / (turns + count));
    const TailCut cut{count, each};
    if (each >= 1 && (count == 1 || sharing.saved_blocks(cut) > sharing.saved_blocks(best)))
      best = cut;
  }
  return best;
}

bool share_last_wave(Schedule& schedule, const Sharing& sharing) {
  const int shared = schedule.whole_tiles % schedule.workers;
  if (shared == 0) return false;
  const TailCut cut = best_tail(shared, schedule.workers - shared, schedule.k_blocks, sharing);
  if (cut.pieces == 0) return false;
  schedule.share(shared, cut);
  schedule.by_shared_tiles = Divisor(shared);
  return true;
}

std::optional<Schedule> make_schedule(const GemmProblem& problem, const Variant& variant,
                                      const Hardware& hardware) {
  const int height = variant.rows() * variant.cluster_rows;
  const std::int64_t rows = problem.groups > 0
                                ? most_group_row_tiles(problem, height)
                                : ceil_div(variant.swapped ? problem.n : problem.m, height);
  const std::int64_t cols = ceil_div(variant.swapped ? problem.m : problem.n,
                                     std::int64_t{variant.tile.cols} * variant.cluster_cols);
  Schedule schedule;
  schedule.workers =
      std::min(hardware.clusters(variant.cluster_blocks()), most_sms / variant.parts);
  schedule.k_blocks = static_cast<int>(ceil_div(problem.k * size_of(problem.input), line_bytes));
  const int shares = variant.splits * variant.parts;
  if (schedule.workers == 0 || shares > schedule.k_blocks ||
      rows * cols > most_tiles / variant.splits / problem.batch) {
    return std::nullopt;
  }
  schedule.splits = Divisor(variant.splits);
  schedule.split_depth = schedule.k_blocks / shares;
  schedule.deeper_splits = schedule.k_blocks % shares;
  schedule.whole_tiles = static_cast<int>(rows * cols * problem.batch * variant.splits);
  lay_bands(schedule, static_cast<int>(rows), static_cast<int>(cols),
            ideal_band(problem, variant, schedule, hardware));

  if (variant.parts > 1 &&
      (variant.splits > 1 || variant.shared_tail || schedule.whole_tiles > schedule.workers)) {
    return std::nullopt;
  }
  if (!variant.shared_tail) {
    schedule.workers = std::min(schedule.workers, schedule.whole_tiles);
  } else if (variant.splits > 1 ||
             (problem.groups == 0 && !share_last_wave(schedule, sharing_of(variant.tile)))) {
    return std::nullopt;
  }
  return schedule;
}

std::vector<Opening> openings_of(const Schedule& schedule, int parts) {
  std::vector<Opening> openings;
  for (int worker = 0; worker < schedule.workers; ++worker) {
    for (int part = 0; part < parts; ++part) {
      const Work work = schedule.work(worker, worker, part);
      openings.push_back({.row = static_cast<std::uint8_t>(work.row),
                          .col = static_cast<std::uint8_t>(work.col),
                          .batch = static_cast<std::uint8_t>(work.batch),
                          .last = schedule.is_last(worker, worker),
                          .k_begin = work.k_begin,
                          .k_count = work.k_count});
    }
  }
  return openings;
}

}  // namespace matdyno::cuda::hopper
