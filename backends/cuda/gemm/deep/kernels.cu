#include <cstdint>

#include "backends/cuda/gemm/deep/args.hpp"
#include "backends/cuda/gemm/streaming/instructions.cuh"
#include "backends/gpu/gemm/condition.cuh"

namespace matdyno::cuda::deep {
namespace {

using namespace streaming;

/// Of every `teams`-th part, from number `team` on.
template <class Real>
__device__ Chunk<Real> team_sums(const Args& args, unsigned team, unsigned element) {
  const unsigned per_matrix = args.m * args.ld;
  const Real* first = static_cast<const Real*>(args.parts) +
                      (element / per_matrix * args.splits * per_matrix + element % per_matrix);
  Chunk<Real> sums{};
#pragma unroll 1
  for (unsigned part = team; part < args.splits; part += parts_at_once * args.teams) {
    Chunk<Real> loaded[parts_at_once];
#pragma unroll
    for (unsigned i = 0; i < parts_at_once; ++i) {
      const unsigned own = part + i * args.teams;
      loaded[i] = own < args.splits ? read_once(first + own * per_matrix) : Chunk<Real>{};
    }
#pragma unroll
    for (const Chunk<Real>& chunk : loaded) {
#pragma unroll
      for (int i = 0; i < Chunk<Real>::size; ++i) sums.at[i] += chunk.at[i];
    }
  }
  return sums;
}

template <class Real>
__device__ void store(const Args& args, unsigned element, Real sum) {
  const unsigned matrix = element / args.ld / args.m;
  const unsigned row = element / args.ld % args.m;
  const unsigned column = element % args.ld;
  if (matrix >= args.batch || column >= args.n) return;
  Real addend = 0;
  if (args.c != nullptr) {
    const auto* c = static_cast<const Real*>(args.c) + matrix * args.stride_c + row * args.ldc;
    addend = static_cast<Real>(args.beta) * read(c + column);
  }
  write(static_cast<Real*>(args.d) + matrix * args.stride_d + row * args.ldd + column,
        static_cast<Real>(args.alpha) * sum + addend);
}

/// With fewer registers, the loads of a batch would not all be in flight together.
template <class Real>
__global__ void __launch_bounds__(threads, 4) add_in_teams(const Args args) {
  if (gpu::is_called_off(args.wanted)) return;
  const unsigned team_size = threads / args.teams;
  const unsigned elements = team_size * Chunk<Real>::size;
  const unsigned first = blockIdx.x * elements;
  const unsigned own = first + threadIdx.x % team_size * Chunk<Real>::size;
  follow_earlier_kernels();
  if (own < args.batch * args.m * args.ld) {
    shared_at<Chunk<Real>>(shared_start() + threadIdx.x * vector_bytes) =
        team_sums<Real>(args, threadIdx.x / team_size, own);
  }
  __syncthreads();
#pragma unroll 1
  for (unsigned element = threadIdx.x; element < elements; element += threads) {
    Real sum = 0;
#pragma unroll 4
    for (unsigned team = 0; team < args.teams; ++team)
      sum += shared_at<Real>(shared_start() + (team * elements + element) * sizeof(Real));
    store(args, first + element, sum);
  }
}

}  // namespace

Entry<Args> kernel_for(Type type) {
  return type == Type::fp64 ? add_in_teams<double> : add_in_teams<float>;
}

}  // namespace matdyno::cuda::deep
