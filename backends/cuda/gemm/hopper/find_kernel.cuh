#pragma once

#include "backends/cuda/gemm/hopper/kernel.cuh"
#include "backends/cuda/gemm/hopper/kernels.hpp"
#include "backends/cuda/gemm/hopper/turned/config.cuh"
#include "backends/cuda/gemm/hopper/wide/config.cuh"

namespace matdyno::cuda::hopper {

template <Math M, int Rows, int Cols, Form F>
const void* kernel_of() {
  if constexpr (F == Form::plain) {
    return reinterpret_cast<const void*>(&ring_gemm<Config<M, Rows, Cols>>);
  } else if constexpr (is_wide(M)) {
    return reinterpret_cast<const void*>(&ring_gemm<WideConfig<M, Rows, Cols, F>>);
  } else {
    return reinterpret_cast<const void*>(&ring_gemm<TurnedConfig<M, Rows, Cols, F>>);
  }
}

template <Math M, int Index = 0>
const void* search_tiles(Tile tile) {
  constexpr Tile built = built_tile(M, Index);
  if constexpr (built.rows == 0) {
    return nullptr;
  } else {
    if (tile == built) return kernel_of<M, built.rows, built.cols, built.form>();
    return search_tiles<M, Index + 1>(tile);
  }
}

template <Math M>
const void* find_kernel(Tile tile, bool is_short) {
  if constexpr (has_short_kernel(M, short_tile, false)) {
    using C = Short<Config<M, short_tile.rows, short_tile.cols>>;
    if (is_short) return reinterpret_cast<const void*>(&ring_gemm<C>);
  }
  return search_tiles<M>(tile);
}

}  // namespace matdyno::cuda::hopper
