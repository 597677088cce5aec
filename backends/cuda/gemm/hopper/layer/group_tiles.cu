#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/kernels.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/cuda_launch.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// The sum of the lanes before this one, or `most` if that is less. No `own` is above `most`.
__device__ int sum_before(unsigned own, unsigned most, int lane) {
  unsigned sum = __shfl_up_sync(~0U, own, 1);
  if (lane == 0) sum = 0;
#pragma unroll
  for (int distance = 1; distance < warp_threads; distance *= 2) {
    const unsigned other = __shfl_up_sync(~0U, sum, distance);
    if (lane >= distance) sum = min(sum + other, most);
  }
  return static_cast<int>(sum);
}

struct Census {
  Group group;
  TileCount total;
};

/// Called by a whole warp, whose lanes each take a run of groups. Rows beyond m are dropped.
__device__ Census take_census(const std::int32_t* group_rows, const GroupCut& cut, int group,
                              int lane) {
  const int run = (cut.groups + warp_threads - 1) / warp_threads;
  const int end = min((lane + 1) * run, cut.groups);
  const auto rows_of = [&](int index, int row) {
    return min(max(group_rows[index], 0), cut.m - row);
  };
  int row = 0;
#pragma unroll 4
  for (int index = lane * run; index < end; ++index) row += rows_of(index, row);
  row = sum_before(row, cut.m, lane);

  Census own;
  for (int index = lane * run; index < end; ++index) {
    const int rows = rows_of(index, row);
    if (index == group) {
      own.group.first_row = row;
      own.group.rows = rows;
    }
    own.total += cut.tiles_of(rows);
    if (index < group) own.group.before = own.total;
    row += rows;
  }
  const auto sum = [](int value) -> int { return __reduce_add_sync(~0U, value); };
  const auto sums = [&](TileCount count) { return TileCount{sum(count.all), sum(count.light)}; };
  return {{group, sum(own.group.first_row), sum(own.group.rows), sums(own.group.before)},
          sums(own.total)};
}

/// A warp lists each group's tiles.
__global__ void __launch_bounds__(warp_threads)
    list_tiles(const std::int32_t* group_rows, const __grid_constant__ GroupCut cut,
               GroupTiles tiles) {
  let_next_kernel_start();
  const int lane = static_cast<int>(threadIdx.x);
  wait_for_earlier_kernels();

  const auto [group, total] = take_census(group_rows, cut, static_cast<int>(blockIdx.x), lane);
  const GroupOrder order(cut, total);
  if (group.index == 0 && lane == 0) *tiles.header = order.header();
  const int count = cut.tiles_of(group.rows).all;
  for (int index = lane; index < count; index += warp_threads)
    order.list_tile(group, index, tiles.list);
}

}  // namespace

void load_group_kernel() {
  // An SM that had to divide its memory anew would hold up the product.
  require_success(cudaFuncSetAttribute(list_tiles, cudaFuncAttributePreferredSharedMemoryCarveout,
                                       cudaSharedmemCarveoutMaxShared),
                  "load the kernel that lists the groups' tiles");
}

void list_group_tiles(const std::int32_t* group_rows, const GroupCut& cut, const GroupTiles& tiles,
                      cudaStream_t stream) {
  const gpu::CudaLaunch launch{
      .grid = dim3(cut.groups), .threads = warp_threads, .starts_early = true};
  launch.run(list_tiles, stream, group_rows, cut, tiles);
}

}  // namespace matdyno::cuda::hopper
