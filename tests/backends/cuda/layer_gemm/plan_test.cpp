#include "backends/cuda/gemm/hopper/layer/plan.hpp"

#include <gtest/gtest.h>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "base/fill.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"
#include "tests/ops/gemm/random_layer.hpp"

namespace matdyno::testing {
namespace {

namespace hopper = cuda::hopper;

TEST(LayerPlans, FitIntoSharedMemory) {
  std::size_t checked = 0;
  for (std::uint64_t seed = 0; seed < 60; ++seed) {
    const GemmProblem p = random_layer(seed, 5000);
    for (const hopper::Plan& plan : hopper::rank_plans(p, h100)) {
      const hopper::Variant& variant = plan.variant;
      SCOPED_TRACE(variant.name());
      ASSERT_GE(plan.tuning.stages, 3);
      ASSERT_LE(room_of(product_of(p, variant), plan, plan.tuning.stages).end, plan.shared_bytes);
      ASSERT_LE(plan.shared_bytes,
                variant.lean ? hopper::lean_shared_bytes : hopper::max_shared_bytes);
      ++checked;
    }
  }
  EXPECT_GT(checked, 100);
}

TEST(LayerPlans, LeaveScalesByTensorAndRowToThePlainKernels) {
  GemmProblem p = make_gemm_problem(Type::e4m3, 512, 512, 512, Layout::tn, 2);
  for (const Scaling scaling : {Scaling::tensor, Scaling::row, Scaling::block}) {
    p.scaling = scaling;
    EXPECT_EQ(hopper::make_plan(p, {.tile = {128, 128}}, h100).value().is_layer,
              scaling == Scaling::block);
  }
}

TEST(LayerPlans, LoadAllOfAGroupsLastRowsAndAtMostTwiceAsMany) {
  for (const int tile_rows : {64, 128}) {
    for (int rows = 1; rows <= tile_rows; ++rows) {
      const int lines =
          hopper::group_box_lines(tile_rows, hopper::group_box_halvings(rows, tile_rows));
      EXPECT_GE(lines, rows);
      EXPECT_LE(lines, std::max(2 * rows, tile_rows / 4));
    }
  }
}

TEST(LayerPlans, TakeOneTensorFactorOnlyForOneMatrix) {
  GemmProblem one = make_gemm_problem(Type::e4m3, 512, 512, 512);
  one.scaling = Scaling::tensor;
  GemmProblem batch = one;
  batch.batch = 2;
  GemmProblem groups = one;
  groups.groups = 2;
  const auto has_factor = [](const GemmProblem& p) {
    return hopper::make_plan(p, {.tile = {128, 256}}, h100).value().has_tensor_factor;
  };
  EXPECT_TRUE(has_factor(one));
  EXPECT_FALSE(has_factor(batch));
  EXPECT_FALSE(has_factor(groups));
}

TEST(LayerPlans, SplitADeepKAndLeaveTheLayerToTheSecondKernel) {
  GemmProblem p = make_gemm_problem(Type::bf16, 128, 192, 100'000);
  p.bias = true;
  p.activation = Activation::gelu;
  const hopper::Plan plan = hopper::rank_plans(p, h100).at(0);
  EXPECT_GE(plan.variant.splits, 8);
  EXPECT_FALSE(plan.is_layer);
  EXPECT_TRUE(is_plain(product_of(p, plan.variant)));
}

TEST(LayerPlans, SplitNeitherGroupsNorHalvesThatCutAQuad) {
  const auto splits = [](std::int64_t n, std::int64_t groups) {
    GemmProblem p = make_gemm_problem(Type::bf16, 64, n, 8192);
    p.activation = Activation::swiglu;
    p.groups = groups;
    return hopper::make_plan(p, {.tile = {128, 128}, .splits = 4}, h100).has_value();
  };
  EXPECT_TRUE(splits(136, 0));
  EXPECT_FALSE(splits(132, 0));
  EXPECT_FALSE(splits(136, 2));
}

TEST(LayerPlans, HaveRoomForTheTilesOfAnyDeal) {
  GemmProblem p = make_gemm_problem(Type::bf16, 1, 64, 64);
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    p.groups = static_cast<std::int64_t>(1 + (seed % 9));
    p.m = 0;
    std::int64_t row_tiles = 0;
    for (std::int64_t group = 0; group < p.groups; ++group) {
      // One row past a whole number of tiles wastes the most.
      const auto rows =
          static_cast<std::int64_t>((64 * (random_bits(seed, group) % 4)) + ((seed >> group) % 2));
      p.m += rows;
      row_tiles += ceil_div(rows, 128);
    }
    EXPECT_GE(hopper::most_group_row_tiles(p, 128), row_tiles);
  }
}

TEST(LayerPlans, SuitTheSizeOfTheGroups) {
  const auto tile_for = [](std::int64_t mean_rows) {
    GemmProblem p = make_gemm_problem(Type::bf16, 32 * mean_rows, 4096, 7168);
    p.groups = 32;
    return hopper::rank_plans(p, h100).at(0).variant.tile;
  };
  EXPECT_LE(tile_for(4).cols, 128);
  EXPECT_EQ(tile_for(2048), (hopper::Tile{128, 256}));
}

TEST(LayerPlans, ShareTheLastWaveOfDeepGroupsOnly) {
  const auto plan_for = [](std::int64_t k) {
    GemmProblem p = make_gemm_problem(Type::bf16, 16256, 768, k);
    p.groups = 32;
    return hopper::rank_plans(p, h100).at(0);
  };
  EXPECT_TRUE(plan_for(7936).variant.shared_tail);
  EXPECT_FALSE(plan_for(1024).variant.shared_tail);
}

}  // namespace
}  // namespace matdyno::testing
