#pragma once

#include <algorithm>

#include "backends/cuda/gemm/hopper/config.cuh"
#include "backends/cuda/gemm/hopper/turned/multiply.cuh"

// wgmma reads tf32 and 8-bit operands along k only, but takes the row operand from registers too.
namespace matdyno::cuda::hopper {

template <Math M, int Rows, int Cols, Form F>
struct TurnedConfig : Config<M, Rows, Cols, M == Math::int8, F> {
  using Base = Config<M, Rows, Cols, M == Math::int8, F>;
  template <class C>
  using MainLoop = TurnedMultiplier<C>;

  /// The fragments of rows need registers too.
  static constexpr int spare_words = Cols > 192 ? 32 : Base::blocks_per_sm > 1 ? 16 : 64;
  static constexpr int held_words =
      Base::has_16_bit_output ? Base::held_words : std::min(Base::held_words, spare_words);
};

}  // namespace matdyno::cuda::hopper
