#include "backends/cuda/gemm/portable/mma_kernel.cuh"
#include "backends/cuda/gemm/portable/mma_kernels.hpp"

namespace matdyno::cuda::portable {
namespace {

using Kernels = std::vector<gpu::TiledKernel>;

// Large takes the 64 KiB that Turing has.
// clang-format off
//                            tile       warp  stages  resident
using Large        = MmaShape<128, 128,  64, 64,  2,  2>;
using Small        = MmaShape< 64,  64,  32, 32,  3,  3>;
using HugeDouble   = MmaShape<128, 128,  64, 32,  3,  1>;
using LargeDouble  = MmaShape<128,  64,  64, 32,  3,  2>;
using MediumDouble = MmaShape< 64,  64,  32, 32,  4,  3>;
using SmallDouble  = MmaShape< 32,  64,  16, 32,  4,  4>;
using TinyDouble   = MmaShape< 32,  32,  16, 16,  4,  4>;
// clang-format on

template <class Mma, Layout layout>
Kernels permuted() {
  if constexpr (sizeof(typename Mma::Element) == 8) {
    return {mma_kernel_of<Mma, HugeDouble, Rung::permuted, layout>(0.96),
            mma_kernel_of<Mma, LargeDouble, Rung::permuted, layout>(0.91),
            mma_kernel_of<Mma, MediumDouble, Rung::permuted, layout>(0.85),
            mma_kernel_of<Mma, SmallDouble, Rung::permuted, layout>(0.93),
            mma_kernel_of<Mma, TinyDouble, Rung::permuted, layout>(0.6)};
  } else {
    return {mma_kernel_of<Mma, Large, Rung::permuted, layout>(0.72),
            mma_kernel_of<Mma, Small, Rung::permuted, layout>(0.5)};
  }
}

/// For elements that can be transposed on their way into registers. The others have only `tn`.
template <class Mma>
Kernels permuted_in(Layout layout) {
  switch (layout) {
    case Layout::tn:
      return permuted<Mma, Layout::tn>();
    case Layout::nn:
      return permuted<Mma, Layout::nn>();
    case Layout::tt:
      return permuted<Mma, Layout::tt>();
    default:
      return permuted<Mma, Layout::nt>();
  }
}

template <class Mma>
Kernels eight_bit(const GemmProblem& problem) {
  if (problem.scaling != Scaling::block) return permuted<Mma, Layout::tn>();
  return {mma_kernel_of<Mma, Small, Rung::permuted, Layout::tn, true>(0.4)};
}

template <class Mma>
Kernels whole_ladder(Layout layout) {
  Kernels kernels = permuted_in<Mma>(layout);
  kernels.push_back(mma_kernel_of<Mma, Large, Rung::pipelined, Layout::tn>(0.16));
  kernels.push_back(mma_kernel_of<Mma, Large, Rung::plain, Layout::tn>(0.14));
  return kernels;
}

}  // namespace

Kernels mma_kernels(const GemmProblem& problem) {
  switch (problem.input) {
    case Type::fp64:
      return permuted_in<Mma<Type::fp64, Type::fp64>>(problem.layout);
    case Type::tf32:
      return permuted_in<Mma<Type::tf32, Type::fp32>>(problem.layout);
    case Type::fp16:
      return problem.accumulator == Type::fp16
                 ? permuted_in<Mma<Type::fp16, Type::fp16>>(problem.layout)
                 : whole_ladder<Mma<Type::fp16, Type::fp32>>(problem.layout);
    case Type::bf16:
      return whole_ladder<Mma<Type::bf16, Type::fp32>>(problem.layout);
    case Type::e4m3:
      return eight_bit<Mma<Type::e4m3, Type::fp32>>(problem);
    case Type::e5m2:
      return eight_bit<Mma<Type::e5m2, Type::fp32>>(problem);
    case Type::int8:
      return eight_bit<Mma<Type::int8, Type::int32>>(problem);
    case Type::fp32:
    case Type::int32:
      break;
  }
  return {};
}

}  // namespace matdyno::cuda::portable
