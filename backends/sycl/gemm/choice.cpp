#include "backends/sycl/gemm/choice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>

#include "backends/sycl/gemm/kernels.hpp"

namespace matdyno::intel {
namespace {

/// A CPU's vector registers hold few sums. The rest go to memory and back at every step.
bool spills(const DeviceFacts& device, GemmTile tile, Type type) {
  return device.is_cpu && sum_bytes_per_lane(tile, type) > 64;
}

/// In the time of one FMA for each step along k, on the busiest core.
double cost_of(const GemmProblem& problem, GemmTile tile, double cost_per_sum, int units) {
  // Moving an element into a panel takes about as long as this many FMAs.
  constexpr double cost_per_element = 12;
  const double tiles = static_cast<double>(tile.down(problem) * tile.across(problem));
  return std::ceil(tiles * problem.batch / units) *
         (tile.rows * tile.columns * cost_per_sum + (tile.rows + tile.columns) * cost_per_element);
}

}  // namespace

std::vector<GemmVariant> gemm_variants(const GemmProblem& problem, const DeviceFacts& device,
                                       int units) {
  const Type type = problem.input;
  if ((type == Type::fp64 && !device.has_fp64) || (type == Type::fp16 && !device.has_fp16))
    return {};

  std::multimap<double, GemmVariant> by_cost;
  const auto offer = [&](GemmVariant variant, GemmTile tile, double cost_per_sum) {
    if (tile.down(problem) * tile.across(problem) > INT32_MAX) return;
    variant.name += fmt::format("-{}x{}", tile.rows, tile.columns);
    by_cost.emplace(cost_of(problem, tile, cost_per_sum, units), std::move(variant));
  };
  if (device.matrix_columns.contains(type)) {
    offer({.name = "matrix", .width = device.matrix_columns.at(type)}, matrix_tile, 1.0 / 8);
  }
  for (int index = 0; index < std::ssize(fma_tiles); ++index) {
    const GemmTile tile = fma_tiles.at(index);
    if (!has_fma_kernel(tile, type)) continue;
    // With the chip's own width, each of a lane's values takes one register.
    const int width = device.narrowest_sub_group == 8 ? 8 : 16;
    offer({.name = "fma", .width = width, .fma_tile = index}, tile,
          spills(device, tile, type) ? 4 : 1);
  }
  std::vector<GemmVariant> variants;
  for (auto& [cost, variant] : by_cost) variants.push_back(std::move(variant));
  return variants;
}

}  // namespace matdyno::intel
