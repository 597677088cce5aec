#include "backends/cuda/gemm/small/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <set>
#include <utility>

#include "backends/cuda/gemm/crowding.hpp"
#include "backends/cuda/gemm/streaming/cost_model.hpp"

namespace matdyno::cuda::small {
namespace {

constexpr std::int64_t most_side = 512;
constexpr std::int64_t most_k = 2048;
constexpr std::array<std::pair<int, int>, 4> largest_tiles{
    {{128, 64}, {64, 64}, {32, 64}, {32, 32}}};
constexpr std::array matrix_counts{1, 2, 4, 8, 12, 16, 24, 32, 48, 64, 96, 128};

// Instructions of a warp, counted in the code for sm_90 and then fitted to timings.
constexpr double block_instructions = 172;
constexpr double whole_copy_instructions = 33.3;
constexpr double ragged_copy_instructions = 56.5;
constexpr double align_instructions = 16.2;
constexpr double write_instructions = 43.8;

constexpr double instructions_per_cycle = 2.72;  // Of an SM. Many are of the slower integer kind.
constexpr double cycles_per_instruction = 2.42;  // Of a warp that has the SM to itself.
constexpr double gap_share = 0.198;  // In which an SM with one block has no loads under way.
constexpr double last_block_factor = 0.883;

struct SquareInstructions {
  double once, per_step;
};

SquareInstructions square_instructions(Type input, int side) {
  if (input == Type::fp32) return {110, 64};  // 84, but of the faster kind.
  if (input == Type::tf32)
    return side == 32 ? SquareInstructions{200, 68} : SquareInstructions{100, 36};
  if (input == Type::fp64) return {95, 23};
  if (size_of(input) == 1) return {112, is_fp8(input) ? 41.0 : 18.0};
  return side == 32 ? SquareInstructions{200, 33} : SquareInstructions{95, 14};
}

/// Adds up the steps of a block, each of which deals items out to its warps.
class Work {
 public:
  explicit Work(int threads) : warps_(threads / 32) { add(warps_, block_instructions); }

  void add(double items, double instructions) {
    all_ += std::ceil(items) * instructions;
    longest_ += std::ceil(items / warps_) * instructions;
  }

  void add_copy(const Operand& operand, int matrices) {
    const double line_items = matrices * operand.lines.by / 32.0;
    add(line_items * operand.chunks.by,
        operand.whole ? whole_copy_instructions : ragged_copy_instructions);
    if (!operand.aligned) add(line_items, operand.chunks.by * align_instructions);
  }

  [[nodiscard]] double busy() const { return all_ / instructions_per_cycle; }
  [[nodiscard]] double alone() const { return longest_ * cycles_per_instruction; }

 private:
  int warps_;
  double all_ = 0, longest_ = 0;
};

int blocks_by_shared_memory(int bytes, const gpu::Chip& chip) {
  return (chip.shared_bytes + reserved_shared_bytes) / (bytes + reserved_shared_bytes);
}

double estimate_cycles(const GemmProblem& p, const streaming::Launch<Args>& launch,
                       const gpu::Chip& chip) {
  const Args& args = launch.args;
  Work work(launch.threads);
  work.add_copy(args.a, args.matrices);
  work.add_copy(args.b, args.matrices);
  const auto [once, per_step] = square_instructions(p.input, args.side);
  work.add(args.matrices * args.squares_m.by * args.squares_n.by / (args.side == 4 ? 16.0 : 1.0),
           once + per_step * ceil_div(p.k, step_of_k(p.input)));
  const int runs = args.out.is_one_run ? 1 : args.matrices * args.out.runs.by;
  work.add(runs * args.out.chunks.by / 32.0, write_instructions);

  const int by_registers = blocks_by_registers(p.input, launch.threads);
  const streaming::BlockCost cost{
      // What several tiles share comes from L2.
      .bytes = streaming::least_bytes(p) / launch.blocks,
      .busy = work.busy(),
      .idle = (p.beta == 0 ? 1 : 2) * streaming::memory_latency +
              std::max(work.alone() - work.busy(), 0.0),
      .resident = std::min(by_registers, blocks_by_shared_memory(launch.shared_bytes, chip))};
  const double gaps = gap_share / cost.resident;
  // Nothing is left to overlap with the last block's work.
  return streaming::estimate_cycles(launch.blocks, cost, chip) * (1 + gaps) +
         last_block_factor * work.busy();
}

/// As few tiles as `most` allows, of even size. Each begins on a chunk in every type.
int tile_side(std::int64_t size, int most) {
  return static_cast<int>(std::min(size, round_up(ceil_div(size, ceil_div(size, most)), 16)));
}

/// Whether offsets within a block's share, and the number of blocks, stay under 2³¹.
bool fits_32_bits(const GemmProblem& p, const Plan& plan) {
  // Lines of zeros have addresses too.
  const std::int64_t lines = std::max<std::int64_t>({plan.tile_m, plan.tile_n, p.k + 32});
  const auto fits = [&](std::int64_t ld, std::int64_t stride, Type type) {
    return ((plan.matrices - 1.0) * stride + (lines + 1.0) * ld) * size_of(type) < INT32_MAX;
  };
  return fits(p.lda, p.stride_a, p.input) && fits(p.ldb, p.stride_b, p.input) &&
         fits(p.ldd, p.stride_d, p.output) && (p.beta == 0 || fits(p.ldc, p.stride_c, p.output)) &&
         ceil_div(p.m, plan.tile_m) * ceil_div(p.n, plan.tile_n) * p.batch <= INT32_MAX;
}

bool has_kernel(Type input, const portable::Gpu& gpu) {
  return gpu.code_arch >= streaming::first_arch && (input == Type::fp32 || has_mma(input, gpu));
}

}  // namespace

std::string Plan::name() const {
  return fmt::format("small-{}x{}{}", tile_m, tile_n,
                     matrices > 1 ? fmt::format("-by{}", matrices) : "");
}

std::vector<Plan> rank_plans(const GemmProblem& p, const portable::Gpu& gpu) {
  if (!is_plain(p) || p.batch == 1 || std::max(p.m, p.n) > most_side || p.k > most_k ||
      !has_kernel(p.input, gpu)) {
    return {};
  }
  std::set<std::pair<int, int>> tiles;
  for (const auto& [m, n] : largest_tiles) tiles.emplace(tile_side(p.m, m), tile_side(p.n, n));

  std::vector<Plan> plans;
  for (const auto& [tile_m, tile_n] : tiles) {
    for (const int matrices : matrix_counts) {
      Plan plan{.tile_m = tile_m, .tile_n = tile_n, .matrices = matrices};
      const bool is_whole = tile_m == p.m && tile_n == p.n;
      if (matrices > (is_whole ? p.batch : 1) || !fits_32_bits(p, plan)) break;
      const int blocks = blocks_by_shared_memory(launch_of(p, plan, {}).shared_bytes, gpu.chip);
      if (blocks == 0) break;
      plan.threads = blocks > resident_blocks(p.input) + 1 ? most_threads / 2 : most_threads;
      plan.wave_blocks =
          gpu.chip.units * std::min(blocks, blocks_by_registers(p.input, plan.threads));
      plan.cycles = estimate_cycles(p, launch_of(p, plan, {}), gpu.chip);
      plans.push_back(plan);
    }
  }
  std::ranges::stable_sort(plans, {}, &Plan::cycles);
  return plans;
}

}  // namespace matdyno::cuda::small
