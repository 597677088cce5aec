#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/kernels.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/reduce.hpp"
#include "backends/cuda/gemm/hopper/reduce_ends.cuh"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/condition.cuh"

namespace matdyno::cuda::hopper {
namespace {

constexpr int block_threads = 128;

/// A warp takes 32 / teams quads of output. Its teams share the splits, so that all the loads are
/// in flight at once even when the output is small.
struct Sharing {
  Divisor team_lanes, teams;
  Divisor row_quads, rows;
  int quads;
};

template <class Sum>
__device__ Quad<Sum> add_splits(const Sum* next, int stride, int count) {
  Quad<Sum> total{};
#pragma unroll 1
  for (int left = count; left > 0; left -= loads_in_flight, next += loads_in_flight * stride) {
    // Repeating the last load is cheaper than branching around it.
    constexpr int vectors = sizeof(Quad<Sum>) / sizeof(uint4);
    struct {
      uint4 at[vectors];
    } loaded[loads_in_flight];
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
#pragma unroll
      for (int j = 0; j < vectors; ++j)
        loaded[i].at[j] = load_from_l2(next + (min(i, left - 1) * stride) + (j * 4 / vectors));
    }
#pragma unroll
    for (int i = 0; i < loads_in_flight; ++i) {
#pragma unroll
      for (int j = 0; j < 4; ++j) total.at[j] += i < left ? bits_as<Quad<Sum>>(loaded[i]).at[j] : 0;
    }
  }
  return total;
}

template <class Sum, class End>
__global__ void __launch_bounds__(block_threads)
    reduce_splits(Partials partials, gpu::TiledLayer layer, Output output, Sharing sharing) {
  let_next_kernel_start();
  if (gpu::is_called_off(partials.wanted)) return;
  const int thread = static_cast<int>((blockIdx.x * block_threads) + threadIdx.x);
  const int team = sharing.team_lanes.quotient(thread % warp_threads);
  const int wanted_quad =
      (thread / warp_threads * sharing.team_lanes.value()) + sharing.team_lanes.remainder(thread);
  const bool inside = wanted_quad < sharing.quads;
  const int quad = inside ? wanted_quad : 0;
  const int line = sharing.row_quads.quotient(quad);
  const Corner corner{End::column_of(sharing.row_quads.remainder(quad), layer),
                      sharing.rows.remainder(line), sharing.rows.quotient(line)};
  const int count =
      inside ? sharing.teams.quotient(partials.splits - team + sharing.teams.value() - 1) : 0;
  const Sum* first =
      static_cast<const Sum*>(partials.sums) +
      partials.strides.at((corner.layer * partials.splits) + team, corner.outer, corner.inner);

  wait_for_earlier_kernels();
  const End end(layer, output, corner);
  Quad<Sum> total =
      add_splits(first, static_cast<int>(partials.strides.layer) * sharing.teams.value(), count);
  for (int distance = sharing.team_lanes.value(); distance < warp_threads; distance *= 2) {
#pragma unroll
    for (Sum& sum : total.at) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  end.store(total, output, corner, inside && team == 0);
}

template <class Sum>
const void* kernel_for(bool is_layer) {
  return reinterpret_cast<const void*>(is_layer ? &reduce_splits<Sum, LayerEnd<Sum>>
                                                : &reduce_splits<Sum, PlainEnd<Sum>>);
}

const void* kernel_for(Type sum_type, bool is_layer) {
  if (sum_type == Type::fp64) return kernel_for<double>(is_layer);
  return sum_type == Type::int32 ? kernel_for<std::uint32_t>(is_layer)
                                 : kernel_for<float>(is_layer);
}

}  // namespace

void load_reduce_kernel(Type sum_type, bool is_layer) {
  // Blocks share an SM only if they agree on how its memory is divided.
  require_success(cudaFuncSetAttribute(kernel_for(sum_type, is_layer),
                                       cudaFuncAttributePreferredSharedMemoryCarveout,
                                       cudaSharedmemCarveoutMaxShared),
                  "load the kernel that adds up splits");
}

void reduce(const Partials& partials, const gpu::TiledLayer& layer, const Output& output,
            cudaStream_t stream) {
  const int row_quads = static_cast<int>(ceil_div(layer.n, 4));
  const int quads = row_quads * output.rows * partials.batch;
  const int teams = reducing_teams(partials.splits);
  const Sharing sharing{Divisor(warp_threads / teams), Divisor(teams), Divisor(row_quads),
                        Divisor(output.rows), quads};
  const gpu::CudaLaunch launch{.grid = dim3(ceil_div(std::int64_t{quads} * teams, block_threads)),
                               .threads = block_threads,
                               .starts_early = true};
  launch.run(kernel_for(partials.type, layer.exists), stream, partials, layer, output, sharing);
}

}  // namespace matdyno::cuda::hopper
