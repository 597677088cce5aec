#include <cstdint>

#include "backends/gpu/gemm/fma_kernel.cuh"
#include "backends/gpu/gemm/fma_kernels.hpp"

namespace matdyno::gpu {
namespace {

// clang-format off
//                      tile         thread  resident
using Large  = FmaShape<128, 128, 16,  8, 8,  2>;
using Medium = FmaShape< 64,  64, 16,  8, 8,  6>;
using Small  = FmaShape< 32,  64, 32,  4, 4,  4>;
using Tiny   = FmaShape< 32,  32, 32,  4, 4,  8>;
using Double = FmaShape< 64,  64,  8,  8, 4,  3>;
// clang-format on

std::vector<TiledKernel> wide_layer_kernels(const GemmProblem& problem) {
  if (problem.input == Type::fp64) {
    return {problem.groups > 0 ? fma_kernel_of<double, Double, Extra::groups>(0.8)
                               : fma_kernel_of<double, Double, Extra::epilogue>(0.8)};
  }
  // A kernel for groups also solves a layer that has none.
  const TiledKernel medium = fma_kernel_of<float, Medium, Extra::groups>(0.68);
  const TiledKernel small = fma_kernel_of<float, Small, Extra::groups>(0.58);
  if (problem.groups > 0) return {medium, small};
  return {fma_kernel_of<float, Large, Extra::epilogue>(0.82), medium, small};
}

}  // namespace

std::vector<TiledKernel> fma_kernels(Type input) {
  switch (input) {
    case Type::fp64:
      return {fma_kernel_of<double, Double>(0.8)};
    case Type::fp32:
    case Type::tf32:
      return {fma_kernel_of<float, Large>(0.82), fma_kernel_of<float, Medium>(0.68),
              fma_kernel_of<float, Small>(0.58), fma_kernel_of<float, Tiny>(0.52)};
    case Type::fp16:
    case Type::bf16:
      return {fma_kernel_of<std::uint16_t, Medium>(0.65)};
    case Type::int8:
      return {fma_kernel_of<std::int8_t, Medium>(0.8)};
    case Type::e4m3:
    case Type::e5m2:
      return {fma_kernel_of<std::uint8_t, Medium>(0.6)};
    case Type::int32:
      break;
  }
  return {};
}

std::vector<TiledKernel> fma_kernels(const GemmProblem& problem) {
  if (!is_plain(problem) && size_of(problem.input) >= 4) return wide_layer_kernels(problem);
  if (problem.scaling != Scaling::block) return fma_kernels(problem.input);
  return {problem.input == Type::int8
              ? fma_kernel_of<std::int8_t, Small, Extra::block_scales>(0.5)
              : fma_kernel_of<std::uint8_t, Small, Extra::block_scales>(0.4)};
}

}  // namespace matdyno::gpu
