#include "backends/gpu/gemm/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "backends/gpu/gemm/tiling.hpp"

namespace matdyno::gpu {
namespace {

// Fitted to timings on H100s. Bytes are per cycle and unit.
constexpr double launch_cycles = 2950;
constexpr double block_cycles = 466;   // Filling the pipeline, and draining it.
constexpr double lone_slowdown = 1.3;  // Of a block that counts on others to fill its gaps.
constexpr double cache_bytes = 52.7;
constexpr double straddling_effort = 0.599;  // Of a line that starts within a cache line.
constexpr double ragged_effort = 0.368;      // Within a sector.
constexpr double store_bytes = 15.3;
constexpr double shortest_turn = 397;  // A tile of k, which waits for loads.
constexpr double shown_share = 0.248;  // Of the shorter of multiplying and reading.
constexpr int threads_to_fill_a_unit = 128;
constexpr int max_splits = 256;

int resident_blocks(const TiledKernel& kernel, const Chip& chip) {
  const int by_memory = chip.shared_bytes / std::max(kernel.dynamic_shared_bytes, 1);
  return std::clamp(by_memory, 1, kernel.resident);
}

/// Of `rows` of an operand, weighted by the effort of fetching them.
double bytes_at_one_k(const GemmProblem& problem, double rows, std::int64_t ld) {
  constexpr int cache_line_bytes = 128;
  const int size = size_of(problem.input);
  return rows * size *
         (1 + straddling_effort * misaligned_share(ld, 0, size, cache_line_bytes) +
          ragged_effort * misaligned_share(ld, 0, size, sector_bytes));
}

/// The time for `blocks` that share one unit.
double wave_cycles(const KernelCost& cost, const GemmProblem& problem, int splits, double blocks) {
  if (blocks == 0) return 0;
  const TiledKernel& kernel = cost.kernel;
  const Tile& tile = kernel.tile;
  const double multiplying =
      1.0 * tile.m * tile.n * tile.k / cost.fma_per_cycle / kernel.efficiency;
  const double tile_bytes =
      tile.k * (bytes_at_one_k(problem, std::min<double>(tile.m, problem.m), problem.lda) +
                bytes_at_one_k(problem, std::min<double>(tile.n, problem.n), problem.ldb));
  const double alone = multiplying * std::max(threads_to_fill_a_unit / kernel.threads, 1) *
                       (kernel.resident > 1 ? lone_slowdown : 1);
  const double turn = std::max({alone + cost.slow_copy_latency, shortest_turn, blocks * multiplying,
                                blocks * tile_bytes / cache_bytes}) +
                      blocks * cost.slow_copy_cycles;
  const double storing = 1.0 * tile.m * tile.n * size_of(partial_type(problem)) / store_bytes;
  return tiles_over(k_per_split(problem, tile, splits), tile.k) * turn + block_cycles +
         blocks * storing;
}

}  // namespace

double streaming_cycles(double bytes, const Chip& chip) {
  return launch_cycles + bytes / (chip.memory_bytes_per_cycle * chip.units);
}

double KernelCost::cycles(const GemmProblem& problem, int splits) const {
  const double blocks = 1.0 * problem.batch * splits * most_row_tiles(problem, kernel.tile) *
                        tiles_over(problem.n, kernel.tile.n);
  const double per_unit = std::ceil(blocks / chip.units);
  const double resident = resident_blocks(kernel, chip);
  const double product =
      launch_cycles +
      std::floor(per_unit / resident) * wave_cycles(*this, problem, splits, resident) +
      wave_cycles(*this, problem, splits, std::fmod(per_unit, resident));
  const double bytes = 1.0 * problem.batch *
                       ((1.0 * (problem.m + problem.n) * problem.k * size_of(problem.input)) +
                        (1.0 * problem.m * problem.n * size_of(problem.output)));
  const double reading = streaming_cycles(bytes, chip);
  const double reduction = splits == 1 ? 0 : streaming_cycles(partial_bytes(problem, splits), chip);
  // The shorter of the two is mostly hidden. What shows of it ranks memory-bound kernels.
  return std::max(product, reading) + shown_share * std::min(product, reading) + reduction;
}

int KernelCost::best_splits(const GemmProblem& problem) const {
  if (problem.groups > 0) return 1;
  int best = 1;
  double least = cycles(problem, 1);
  for (int splits = 2; splits <= max_splits; ++splits) {
    if (partial_bytes(problem, splits) > max_partial_bytes) break;
    if (tiles_over(problem.k, k_per_split(problem, kernel.tile, splits)) != splits) continue;
    if (const double estimate = cycles(problem, splits); estimate < least) {
      least = estimate;
      best = splits;
    }
  }
  return best;
}

}  // namespace matdyno::gpu
