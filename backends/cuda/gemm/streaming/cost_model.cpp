#include "backends/cuda/gemm/streaming/cost_model.hpp"

#include <algorithm>
#include <cmath>

#include "backends/cuda/gemm/matrix.hpp"

namespace matdyno::cuda::streaming {
namespace {

constexpr double early_launch_cycles = 1100;
constexpr double uneven_share = 0.0137;
constexpr double shown_share = 0.167;

double wave_cycles(double blocks, const BlockCost& cost, const gpu::Chip& chip) {
  if (blocks == 0) return 0;
  const double memory = memory_cycles(blocks * cost.bytes, chip);
  const double busiest_sm = std::ceil(blocks / chip.units) * cost.busy;
  const double one_block = cost.busy + cost.idle;
  // The lesser limits are mostly hidden. What shows of them ranks plans that memory bounds.
  return (1 - shown_share) * std::max({memory, busiest_sm, one_block}) +
         shown_share * (memory + busiest_sm + one_block);
}

}  // namespace

bool is_plain_and_wide(const GemmProblem& p) {
  return is_plain(p) && (p.input == Type::fp32 || p.input == Type::fp64);
}

double least_bytes(const GemmProblem& p) {
  const auto bytes_of = [](const Matrix& matrix) {
    return 1.0 * matrix.inner * matrix.outer * matrix.layers * matrix.element_bytes;
  };
  return bytes_of(matrix_a(p)) + bytes_of(matrix_b(p)) +
         (p.beta == 0 ? 1.0 : 2.0) * p.batch * p.m * p.n * size_of(p.output);
}

double memory_cycles(double bytes, const gpu::Chip& chip) {
  return gpu::streaming_cycles(bytes, chip) - gpu::streaming_cycles(0, chip);
}

double estimate_cycles(double blocks, const BlockCost& cost, const gpu::Chip& chip) {
  const double wave = 1.0 * cost.resident * chip.units;
  // Blocks that start early land unevenly, and few of them cannot make up for that.
  const double unevenness =
      uneven_share * cost.resident * (cost.busy + cost.idle) * std::max(1 - (blocks / wave), 0.0);
  return early_launch_cycles + unevenness +
         std::floor(blocks / wave) * wave_cycles(wave, cost, chip) +
         wave_cycles(std::fmod(blocks, wave), cost, chip);
}

}  // namespace matdyno::cuda::streaming
