#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/layer/group_order.hpp"
#include "backends/cuda/gemm/hopper/layer/tile.hpp"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "ops/gemm/problem/layer_operands.hpp"

// What the host passes to the kernels of layers.
namespace matdyno::cuda::hopper {

/// A grouped product's schedule, which a small kernel writes before each launch.
struct GroupTiles {
  GroupHeader* header = nullptr;  ///< Null without groups.
  GroupWork* list = nullptr;
};

struct LayerWork : Work {
  int first_row = 0, rows = 0;  ///< With groups only.
};

struct LayerParams : RingParams {
  GroupTiles groups;
  Activation activation = Activation::none;
  const float* tensor_scales[2] = {};  ///< In place of `scales`. See `Plan::has_tensor_factor`.
  LayerRoom room;
  bool skips_idle_rows = true;  ///< See `Plan`.
  bool bias_of_rows = false;    ///< As in a swapped product.
  Sigmoid<float> sigmoid;
  bool activates_quickly = false;  ///< By GELU or SiLU, into staged 16-bit output.
  float alpha = 1;                 ///< `output.alpha` is one.
  const void* bias = nullptr;
  int n = 0;

  [[nodiscard]] constexpr float tensor_factor() const {
    return tensor_scales[0] == nullptr ? 1 : *tensor_scales[0] * *tensor_scales[1];
  }
  [[nodiscard]] constexpr bool is_gated() const { return activation == Activation::swiglu; }
};

/// A kernel's view of them. One that takes no groups then holds no code for them.
template <bool TakesGroups>
struct LayerParamsOf : LayerParams {
  [[nodiscard]] constexpr bool is_grouped() const {
    return TakesGroups && groups.header != nullptr;
  }

  // NOLINTBEGIN(bugprone-derived-method-shadowing-base-method): kernels know their type.
  [[nodiscard]] constexpr LayerWork work(int worker, int turn, int part) const {
    if (!is_grouped()) return {schedule.work(worker, turn, part)};
    const GroupWork tile = groups.list[turn];
    return {{.role = tile.role,
             .col = tile.col,
             .batch = tile.group,
             .k_begin = tile.k_begin,
             .k_count = tile.k_count,
             .piece = tile.piece},
            tile.first_row,
            tile.rows};
  }

  [[nodiscard]] constexpr bool is_last(int worker, int turn) const {
    return is_grouped() ? groups.list[turn].last : schedule.is_last(worker, turn);
  }
};  // NOLINTEND(bugprone-derived-method-shadowing-base-method)

}  // namespace matdyno::cuda::hopper
