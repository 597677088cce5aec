#include <cstdint>
#include <type_traits>

#include "backends/cuda/gemm/small/copier.cuh"
#include "backends/cuda/gemm/small/fma_squares.cuh"
#include "backends/cuda/gemm/small/mma_squares.cuh"
#include "backends/cuda/gemm/small/outlet.cuh"
#include "backends/gpu/gemm/condition.cuh"

namespace matdyno::cuda::small {
namespace {

struct Fma {
  static constexpr bool exists = true;
  using Element = float;
  using Sum = float;
};

__device__ void load_operands(const Args& args, const Share& share, int size) {
  const Copier a(args.a, share, share.row, share.rows, args.k, size);
  const Copier b(args.b, share, share.column, share.columns, args.k, size);
  // The first wave may find the kernel before still running, and L2 is coherent.
  if (blockIdx.x < args.wave_blocks) {
    a.prefetch(0);
    b.prefetch(0);
  }
  follow_earlier_kernels();
  a.start();
  b.start();
  commit_copies();
  a.prefetch(args.wave_blocks);
  b.prefetch(args.wave_blocks);
  wait_for_copies<0>();
  __syncthreads();
  if (args.a.aligned && args.b.aligned) return;
  a.align();
  b.align();
  __syncthreads();
}

template <class Math, int resident>
__global__ void __launch_bounds__(most_threads, resident) small_gemm(const Args args) {
  if constexpr (has_async_copies && Math::exists) {
    using Sum = typename Math::Sum;
    constexpr int size = sizeof(typename Math::Element);
    if (gpu::is_called_off(args.wanted)) return;
    const Share share = own_share(args);
    load_operands(args, share, size);

    const Outlet < Sum, size<4 && std::is_same_v<Sum, float>> outlet(args.out, share);
    if constexpr (std::is_same_v<Math, Fma>) {
      multiply_by_fma(args, share, outlet);
    } else if (!has_large_squares(size) || args.side == 16) {
      multiply_by_mma<Math, 1>(args, share, outlet);
    } else if constexpr (has_large_squares(size)) {
      multiply_by_mma<Math, 2>(args, share, outlet);
    }
    __syncthreads();
    outlet.drain();
  } else {
    __trap();
  }
}

template <Type input, Type accumulator = Type::fp32>
Entry<Args> mma_kernel() {
  return small_gemm<Mma<input, accumulator>, resident_blocks(input)>;
}

}  // namespace

Entry<Args> kernel_for(Type input) {
  switch (input) {
    case Type::fp64:
      return mma_kernel<Type::fp64, Type::fp64>();
    case Type::fp32:
      return small_gemm<Fma, resident_blocks(Type::fp32)>;
    case Type::tf32:
      return mma_kernel<Type::tf32>();
    case Type::fp16:
      return mma_kernel<Type::fp16>();
    case Type::bf16:
      return mma_kernel<Type::bf16>();
    case Type::e4m3:
      return mma_kernel<Type::e4m3>();
    case Type::e5m2:
      return mma_kernel<Type::e5m2>();
    case Type::int8:
      return mma_kernel<Type::int8, Type::int32>();
    case Type::int32:
      break;
  }
  return nullptr;
}

}  // namespace matdyno::cuda::small
