#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/kernels.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/hopper/reduce.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/condition.cuh"

namespace matdyno::cuda::hopper {
namespace {

constexpr int block_threads = 128;

template <class Sum>
struct alignas(4 * sizeof(Sum)) Quad {
  Sum at[4];
};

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

template <class Element, class Sum>
__device__ void store_quad(const Output& output, Corner corner, const Quad<Sum>& sums) {
  const auto offset = [&](const Strides& s) {
    return s.at(corner.layer, corner.outer, corner.inner);
  };
  const int count = output.cols - corner.inner;
  Quad<Element> elements;
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    Sum value = scaled(output, sums.at[j]);
    if (output.c != nullptr && j < count) {
      const Element* c = static_cast<const Element*>(output.c) + offset(output.c_strides);
      value = plus_beta_times(output, value, c[j]);
    }
    elements.at[j] = static_cast<Element>(value);
  }
  Element* d = static_cast<Element*>(output.d) + offset(output.d_strides);
  if (count >= 4 && reinterpret_cast<std::uintptr_t>(d) % sizeof(elements) == 0) {
    *reinterpret_cast<Quad<Element>*>(d) = elements;
    return;
  }
#pragma unroll
  for (int j = 0; j < 4; ++j) {
    if (j < count) d[j] = elements.at[j];
  }
}

template <class Sum>
__global__ void __launch_bounds__(block_threads)
    reduce_splits(Partials partials, Output output, Sharing sharing) {
  let_next_kernel_start();
  if (gpu::is_called_off(partials.wanted)) return;
  const int thread = static_cast<int>((blockIdx.x * block_threads) + threadIdx.x);
  const int team = sharing.team_lanes.quotient(thread % warp_threads);
  const int quad =
      (thread / warp_threads * sharing.team_lanes.value()) + sharing.team_lanes.remainder(thread);
  const int line = sharing.row_quads.quotient(quad);
  const Corner corner{4 * sharing.row_quads.remainder(quad), sharing.rows.remainder(line),
                      sharing.rows.quotient(line)};
  const bool inside = quad < sharing.quads;
  const int count =
      inside ? sharing.teams.quotient(partials.splits - team + sharing.teams.value() - 1) : 0;
  const Sum* first =
      static_cast<const Sum*>(partials.sums) +
      partials.strides.at((corner.layer * partials.splits) + team, corner.outer, corner.inner);

  wait_for_earlier_kernels();
  Quad<Sum> total =
      add_splits(first, static_cast<int>(partials.strides.layer) * sharing.teams.value(), count);
  for (int distance = sharing.team_lanes.value(); distance < warp_threads; distance *= 2) {
#pragma unroll
    for (Sum& sum : total.at) sum += __shfl_xor_sync(~0U, sum, distance);
  }
  if (!inside || team > 0) return;
  with_element<Sum>(output.type,
                    [&]<class Element>(Element) { store_quad<Element>(output, corner, total); });
}

const void* kernel_for(Type output) {
  if (output == Type::fp64) return reinterpret_cast<const void*>(&reduce_splits<double>);
  return output == Type::int32 ? reinterpret_cast<const void*>(&reduce_splits<std::uint32_t>)
                               : reinterpret_cast<const void*>(&reduce_splits<float>);
}

}  // namespace

void load_reduce_kernel(Type output) {
  // Blocks share an SM only if they agree on how its memory is divided.
  require_success(
      cudaFuncSetAttribute(kernel_for(output), cudaFuncAttributePreferredSharedMemoryCarveout,
                           cudaSharedmemCarveoutMaxShared),
      "load the kernel that adds up splits");
}

void reduce(const Partials& partials, const Output& output, cudaStream_t stream) {
  const int row_quads = static_cast<int>(ceil_div(output.cols, 4));
  const int quads = row_quads * output.rows * partials.batch;
  const int teams = reducing_teams(partials.splits);
  const Sharing sharing{Divisor(warp_threads / teams), Divisor(teams), Divisor(row_quads),
                        Divisor(output.rows), quads};
  const gpu::CudaLaunch launch{.grid = dim3(ceil_div(std::int64_t{quads} * teams, block_threads)),
                               .threads = block_threads,
                               .starts_early = true};
  launch.run(kernel_for(output.type), stream, partials, output, sharing);
}

}  // namespace matdyno::cuda::hopper
