#pragma once

// How the threads and blocks of the parallel kernel bring their results together, for CUDA and HIP.
// A row has a partial result for each channel of a slice.

#include <algorithm>

#include "backends/gpu/arrival.cuh"
#include "backends/gpu/pool/partials.cuh"

namespace matdyno::gpu {

/// The threads of a block that share a window.
struct Team {
  int member = threadIdx.y * blockDim.x + threadIdx.x;
  int size = blockDim.y * blockDim.x;
};

/// Merges `rows` rows of `width` partial results into the first. Each member of the team ends with
/// the columns that a loop over the team gives it, and may read those without a barrier.
template <class Partial>
__device__ void merge_rows(Partial* partials, int rows, int width) {
  const Team team;
  do {
    const int end = rows * width;
    rows = (rows + merge_radix - 1) / merge_radix;
    const int kept = rows * width;
    __syncthreads();
#pragma unroll 1
    for (int at = team.member; at < kept; at += team.size) {
      Partial loaded[merge_radix];
#pragma unroll
      for (int i = 0; i < merge_radix; ++i)
        loaded[i] = at + i * kept < end ? partials[at + i * kept] : Partial::of_no_taps();
#pragma unroll
      for (int distance = 1; distance < merge_radix; distance *= 2) {
#pragma unroll
        for (int i = 0; i < merge_radix; i += 2 * distance) loaded[i].merge(loaded[i + distance]);
      }
      partials[at] = loaded[0];
    }
  } while (rows > 1);
}

/// Tells the cluster that this block has started, and so may be written to.
__device__ inline void join_cluster() {
#if __CUDA_ARCH__ >= 900
  asm volatile("barrier.cluster.arrive.relaxed;");
#endif
}

/// Each block of a cluster copies its `row` into the first block's `rows`, at number `rank`.
template <class Partial>
__device__ void gather_rows([[maybe_unused]] const Partial* row, [[maybe_unused]] Partial* rows,
                            [[maybe_unused]] int rank, [[maybe_unused]] int width) {
#if __CUDA_ARCH__ >= 900
  asm("mapa.u64 %0, %0, 0;" : "+l"(rows));
  asm volatile("barrier.cluster.wait;" ::: "memory");
  const Team team;
  for (int at = team.member; at < width; at += team.size) rows[rank * width + at] = row[at];
  asm volatile("barrier.cluster.arrive;" ::: "memory");
  if (rank == 0) asm volatile("barrier.cluster.wait;" ::: "memory");
#endif
}

/// Leaves a block's `row` in the workspace, at number `rank` of its team's. Returns whether the
/// block is the last of the team to do so.
template <class Partial>
__device__ bool hand_in_row(const Partial* row, Partial* rows, unsigned* arrivals, int rank,
                            int parts, int width) {
  const Team team;
  for (int at = team.member; at < width; at += team.size) rows[rank * width + at] = row[at];
  return arrives_last(arrivals, parts, team.member == 0);
}

/// Merges the second half of the workspace's `rows` into the first, on their way to shared memory.
/// No thread may have more than `most` results. Returns how many rows are left.
template <int most, class Partial>
__device__ int fetch_rows(const Partial* rows, Partial* to, int parts, int width) {
  const Team team;
  const int end = parts * width;
  const int kept = (parts + 1) / 2 * width;
  // Repeating the last load is cheaper than branching around it.
  Partial loaded[most][2];
#pragma unroll
  for (int i = 0; i < 2 * most; ++i)
    loaded[i / 2][i % 2] = rows[std::min(team.member + i / 2 * team.size + i % 2 * kept, end - 1)];
#pragma unroll
  for (int i = 0; i < most; ++i) {
    const int at = team.member + i * team.size;
    if (at + kept < end) loaded[i][0].merge(loaded[i][1]);
    if (at < kept) to[at] = loaded[i][0];
  }
  return (parts + 1) / 2;
}

}  // namespace matdyno::gpu
