#include "backends/cuda/gemm/hopper/cost_model.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <set>

#include "backends/cuda/gemm/hopper/gemv_plan.hpp"
#include "backends/cuda/gemm/hopper/layer/plan.hpp"
#include "backends/cuda/gemm/standby.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"

namespace matdyno::cuda::hopper {
namespace {

using testing::h100;
using testing::h100_slice;

Plan choice(const GemmProblem& problem) { return rank_plans(problem, h100).at(0); }

Plan choice(std::int64_t m, std::int64_t n, std::int64_t k) {
  return choice(make_gemm_problem(Type::bf16, m, n, k));
}

int blocks_of(const Plan& plan) { return plan.schedule.workers * plan.variant.cluster_blocks(); }

TEST(CostModel, GivesLargeProductsLargeTilesAndEverySm) {
  const Plan plan = choice(7168, 9216, 5120);
  EXPECT_GE(plan.variant.tile.rows * plan.variant.tile.cols, 128 * 224);
  EXPECT_EQ(blocks_of(plan), h100.sms);
  EXPECT_EQ(plan.variant.splits, 1);
  EXPECT_FALSE(plan.variant.swapped);
}

TEST(CostModel, SpreadsSmallProductsOverManySms) {
  const Plan plan = choice(576, 576, 576);
  EXPECT_GE(blocks_of(plan), 45);
  EXPECT_EQ(plan.workspace_bytes, 0);
}

TEST(CostModel, ReadsTheWeightsOfASkinnyProductOnce) {
  const Plan plan = choice(4, 13824, 5120);
  const Schedule& schedule = plan.schedule;
  EXPECT_EQ(plan.variant.swapped ? schedule.cols : schedule.rows(), 1);
  EXPECT_GE(blocks_of(plan), 100);
}

TEST(CostModel, PrefersOneFullWaveToASharedTailOnFastMemory) {
  const Plan plan = rank_plans(make_gemm_problem(Type::bf16, 16, 14336, 4096), testing::h200).at(0);
  EXPECT_FALSE(plan.variant.shared_tail) << plan.variant.name();
  EXPECT_GE(blocks_of(plan), 128);
}

TEST(CostModel, CountsTheSecondInstructionOfTheWidestTiles) {
  EXPECT_EQ(choice(3000, 3000, 3000).variant.tile, (Tile{192, 192}));
}

TEST(CostModel, SplitsDeepProductsWithSmallOutputs) {
  const Plan plan = choice(192, 128, 100'000);
  EXPECT_GE(plan.variant.splits, 8);
  EXPECT_GE(blocks_of(plan), 100);
}

TEST(CostModel, StaysNearTheHardwaresLimits) {
  const double arithmetic_s = 2 * std::pow(6144.0, 3) / 989e12;
  EXPECT_NEAR(choice(6144, 6144, 6144).estimated_seconds / arithmetic_s, 1.25, 0.2);
  const double memory_s = 2.0 * 20480 * 8192 / h100.memory_bytes_per_s;
  EXPECT_NEAR(choice(2, 20480, 8192).estimated_seconds / memory_s, 1.2, 0.2);
}

TEST(Plan, RepacksOnlyWhatItMust) {
  const auto repacked = [](Type type, std::int64_t n, std::int64_t k, Layout layout) {
    const GemmProblem problem = make_gemm_problem(type, 1024, n, k, layout);
    const Plan plan = make_plan(problem, {.tile = {128, 128}}, h100).value();
    return std::pair{plan.row_operand.repacked.has_value(), plan.col_operand.repacked.has_value()};
  };
  EXPECT_EQ(repacked(Type::bf16, 1001, 1000, Layout::tn), std::pair(false, false));
  EXPECT_EQ(repacked(Type::bf16, 1000, 1001, Layout::tn), std::pair(true, true));
  EXPECT_EQ(repacked(Type::bf16, 1000, 1001, Layout::nt), std::pair(false, false));
  EXPECT_EQ(repacked(Type::bf16, 1001, 1000, Layout::nn), std::pair(false, true));
  EXPECT_EQ(repacked(Type::int8, 1024, 1024, Layout::tt), std::pair(true, false));
}

TEST(Plan, TurnsOperandsInPlaceOfCopyingThem) {
  for (const Type type : {Type::tf32, Type::e4m3, Type::int8}) {
    for (const Layout layout : {Layout::nn, Layout::tt, Layout::nt}) {
      const Plan plan = choice(make_gemm_problem(type, 256, 256, 65536, layout));
      EXPECT_FALSE(plan.row_operand.repacked || plan.col_operand.repacked) << plan.variant.name();
    }
  }
}

TEST(Plan, GivesAPartPanelAWholeOnesRoom) {
  const auto stage_bytes = [](Layout layout) {
    const GemmProblem problem = make_gemm_problem(Type::bf16, 1024, 1024, 1024, layout);
    return make_plan(problem, {.tile = {128, 96}}, h100).value().tuning.stage_bytes;
  };
  EXPECT_EQ(stage_bytes(Layout::tn), (128 + 96) * line_bytes);
  EXPECT_EQ(stage_bytes(Layout::nn), (128 + 128) * line_bytes);
}

TEST(Plan, GivesAStreamingBlockItsOwnSmUnlessItIsLean) {
  const GemmProblem p = make_gemm_problem(Type::bf16, 16, 7168, 8192);
  const auto bytes_of = [&](bool lean) {
    return make_plan(p, {.tile = {64, 16}, .swapped = true, .lean = lean}, h100)
        .value()
        .shared_bytes;
  };
  EXPECT_GT(bytes_of(false), lean_shared_bytes);
  EXPECT_LE(bytes_of(true), lean_shared_bytes);
}

TEST(Plan, GivesABlockWithSeveralShallowTilesItsOwnSm) {
  const GemmProblem p = make_gemm_problem(Type::fp64, 180, 388, 74, Layout::tn, 27);
  EXPECT_GT(make_plan(p, {.tile = {64, 64, Form::mma}}, h100).value().shared_bytes,
            lean_shared_bytes);
}

TEST(Plan, RalliesOnlyInLongLaunchesAndOnlyBeforeFullWaves) {
  EXPECT_EQ(choice(4096, 4096, 4096).rallies.count, 0);
  const Plan plan = choice(175'000, 12'288, 12'288);
  EXPECT_GT(plan.rallies.count, 50);
  EXPECT_LT(plan.rallies.count << plan.rallies.wave_bits,
            plan.schedule.whole_tiles / plan.schedule.workers);
  EXPECT_LT(plan.rally_offset, plan.sums_offset);
}

TEST(Plan, ReachesBeyondTwoToThe31Elements) {
  const Plan plan = choice(100'000, 70'000, 40'001);
  EXPECT_GT(plan.workspace_bytes, std::size_t{1} << 33U);
}

TEST(Plan, DeclinesWhenPaddingWouldMultiplyTheOperands) {
  EXPECT_TRUE(rank_plans(make_gemm_problem(Type::bf16, 100'000'000, 8, 1), h100).empty());
}

TEST(Plan, DeclinesClustersThatTheMulticastCannotServe) {
  const GemmProblem problem = make_gemm_problem(Type::bf16, 4096, 4096, 4096);
  EXPECT_TRUE(make_plan(problem, {.tile = {128, 128}, .cluster_rows = 2, .cluster_cols = 4}, h100));
  EXPECT_FALSE(
      make_plan(problem, {.tile = {128, 128}, .cluster_rows = 4, .cluster_cols = 4}, h100));
  // One block's slice of it would be more than TMA moves at once.
  EXPECT_FALSE(make_plan(problem, {.tile = {128, 272}}, h100));
}

TEST(Gemv, TakesAFewVectorsOnEitherSide) {
  const auto plan = [](std::int64_t m, std::int64_t n, std::int64_t k, Layout layout = Layout::tn) {
    return plan_gemv(make_gemm_problem(Type::bf16, m, n, k, layout), h100);
  };
  EXPECT_TRUE(plan(2, 13824, 5120).value().beats_wgmma);
  EXPECT_TRUE(plan(13824, 2, 5120).value().swapped);
  EXPECT_FALSE(plan(2, 64, 500'000).value().beats_wgmma);
  EXPECT_FALSE(plan(40, 13824, 5120));
  EXPECT_FALSE(plan(2, 13824, 5121));
  EXPECT_FALSE(plan(2, 13824, 5120, Layout::nn));
}

void expect_within_limits(const GemmProblem& problem, const Plan& plan, const Hardware& hardware) {
  const std::int64_t operand_bytes = matrix_a(problem).bytes() + matrix_b(problem).bytes();
  EXPECT_LE(plan.workspace_bytes, operand_bytes + (64 << 20));
  EXPECT_LE(plan.schedule.workers, hardware.clusters(plan.variant.cluster_blocks()));
  EXPECT_LE(plan.sums_offset, StandbyGemm::kept_bytes);
  EXPECT_LE(room_of(problem, plan, plan.tuning.stages).end,
            plan.variant.lean ? lean_shared_bytes : max_shared_bytes);
  EXPECT_LT(plan.tuning.lag, plan.tuning.stages);
  EXPECT_TRUE(std::isfinite(plan.estimated_seconds) && plan.estimated_seconds > 0);
}

TEST(Plan, KeepsWithinTheDeviceAndHasItsOwnName) {
  std::mt19937 random(3);
  const auto size = [&] { return 1 + static_cast<int>(random() % (2U << random() % 16)); };
  for (int trial = 0; trial < 120; ++trial) {
    const std::array sizes{size(), size(), size()};
    const Type type = testing::hopper_inputs.at(trial % testing::hopper_inputs.size());
    const GemmProblem problem = make_gemm_problem(type, sizes[0], sizes[1], sizes[2],
                                                  static_cast<Layout>(random() % 4), 1 + trial % 5);
    const Hardware& hardware = random() % 4 == 0 ? h100_slice : h100;
    const std::vector<Plan> plans = rank_plans(problem, hardware);
    SCOPED_TRACE(::testing::PrintToString(sizes));
    ASSERT_FALSE(plans.empty());
    std::set<std::string> names;
    for (const Plan& plan : plans) {
      expect_within_limits(problem, plan, hardware);
      EXPECT_TRUE(names.insert(plan.variant.name()).second) << plan.variant.name();
    }
  }
}

}  // namespace
}  // namespace matdyno::cuda::hopper
