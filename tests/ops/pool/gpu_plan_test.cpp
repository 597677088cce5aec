#include <gmock/gmock.h>

#include "backends/gpu/pool/plan.hpp"
#include "tests/ops/pool/random_problems.hpp"

namespace matdyno::testing {
namespace {

using ::testing::Contains;
using ::testing::Field;

TEST(GpuPoolPlan, DividesExactly) {
  for (const std::uint32_t divisor : {1U, 2U, 3U, 7U, 641U, 65537U, (1U << 29) - 1, 1U << 29}) {
    for (const std::uint32_t dividend :
         {0U, divisor - 1, divisor, 3 * divisor - 1, (1U << 31) - 1}) {
      std::uint32_t quotient = dividend;
      EXPECT_EQ(gpu::Divisor(divisor).take_digit(quotient), dividend % divisor);
      EXPECT_EQ(quotient, dividend / divisor);
    }
  }
}

TEST(GpuPoolPlan, SlidesOnlyWhereRunsAreLongAndFillTheDevice) {
  const auto first_walk = [](PoolOp op, const std::vector<std::int64_t>& shape) {
    return gpu::pool_variants(geometry_of(make_pool_problem(op, Type::bf16, shape, 3, 2)), 132)
        .front()
        .walk;
  };
  EXPECT_EQ(first_walk(PoolOp::max, {8, 16, 112, 112, 64}), gpu::PoolWalk::sliding);
  EXPECT_EQ(first_walk(PoolOp::max, {1, 16, 28, 28, 64}), gpu::PoolWalk::unrolled);
  EXPECT_EQ(first_walk(PoolOp::avg, {8, 16, 112, 112, 64}), gpu::PoolWalk::unrolled);
}

gpu::PoolLaunch default_launch(PoolOp op, const std::vector<std::int64_t>& shape, int window,
                               int stride) {
  const PoolGeometry g = geometry_of(make_pool_problem(op, Type::fp16, shape, window, stride));
  return gpu::plan_pool_launch(g, gpu::pool_variants(g, 132).front(), {132, 16, true});
}

TEST(GpuPoolPlan, EachKindOfLayerGetsItsKernel) {
  const auto name = [](PoolOp op, const std::vector<std::int64_t>& shape, int window, int stride) {
    return default_launch(op, shape, window, stride).variant.name();
  };
  EXPECT_EQ(name(PoolOp::avg, {32, 112, 112, 32}, 112, 1), "parallel-vector16");
  EXPECT_EQ(name(PoolOp::avg, {16, 512, 512, 3}, 512, 1), "parallel-flat");
  EXPECT_EQ(name(PoolOp::max, {16, 19, 19, 512}, 13, 1), "separable-vector16");
  EXPECT_EQ(name(PoolOp::avg, {8, 512, 512, 3}, 11, 1), "separable-flat");
  EXPECT_EQ(name(PoolOp::max, {32, 299, 299, 3}, 3, 2), "separable-shifted");
  EXPECT_EQ(name(PoolOp::avg, {2, 224, 224, 64}, 3, 2), "unrolled-vector16");
}

TEST(GpuPoolPlan, OnlyAveragesInAnotherOrderGetLeeway) {
  EXPECT_EQ(default_launch(PoolOp::avg, {2, 224, 224, 64}, 3, 2).summing_depth, 0);
  EXPECT_EQ(default_launch(PoolOp::max, {32, 112, 112, 32}, 112, 1).summing_depth, 0);
  EXPECT_THAT(default_launch(PoolOp::avg, {32, 112, 112, 32}, 112, 1).summing_depth,
              ::testing::AllOf(::testing::Ge(14), ::testing::Le(100)));
}

TEST(GpuPoolPlan, ClustersAreLegalAndFitTheirSharedMemory) {
  int clustered = 0;
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    PoolProblem problem = random_pool_problem(seed);
    const std::int64_t side = 6 << seed % 7;
    problem.channels <<= seed % 5;
    problem.axes = {{.size = side, .window = side}, {.size = side, .window = side}};
    const PoolGeometry g = geometry_of(problem);
    for (const gpu::PoolVariant variant : gpu::pool_variants(g, 132)) {
      if (variant.walk != gpu::PoolWalk::parallel) continue;
      const gpu::PoolLaunch launch = gpu::plan_pool_launch(g, variant, {132, 8});
      const auto [x, y, z] = launch.block;
      const auto cluster = static_cast<int>(launch.args.shares.parts.value());
      const int row = is_flat(variant.access) ? g.channels : x * lanes_of(variant.access, g.type);
      ASSERT_LE(x * y * z, gpu::parallel_threads);
      ASSERT_LE(cluster, 8);
      if (cluster == 1) continue;
      ++clustered;
      ASSERT_EQ(z, 1);
      ASSERT_LE(cluster * row, gpu::gathered_partials);
    }
  }
  EXPECT_GT(clustered, 0);
}

TEST(GpuPoolPlan, OneLargeImageFillsTheDeviceIfThereIsAWorkspace) {
  const PoolGeometry g =
      geometry_of(make_pool_problem(PoolOp::avg, Type::fp16, {1, 1024, 1024, 16}, 1024, 1));
  const gpu::PoolVariant variant = gpu::pool_variants(g, 132).front();
  for (const int largest_cluster : {1, 16}) {
    EXPECT_GE(gpu::plan_pool_launch(g, variant, {132, largest_cluster, true}).blocks, 132);
    EXPECT_EQ(gpu::plan_pool_launch(g, variant, {132, largest_cluster}).workspace_bytes, 0);
  }
  EXPECT_EQ(default_launch(PoolOp::avg, {256, 7, 7, 2048}, 7, 1).workspace_bytes, 0);
}

TEST(GpuPoolPlan, AboutThirtyLongWindowsReachEveryUnitWithoutAWorkspace) {
  for (const std::int64_t images : {29, 32, 40}) {
    const gpu::PoolLaunch launch = default_launch(PoolOp::max, {images, 112, 112, 32}, 112, 1);
    EXPECT_GE(launch.blocks, 132) << images;
    EXPECT_LT(launch.blocks, 2 * 132) << images;
    EXPECT_EQ(launch.workspace_bytes, 0) << images;
  }
}

TEST(GpuPoolPlan, BlocksAreLegalAndCoverTheOutput) {
  for (std::uint64_t seed = 0; seed < 300; ++seed) {
    PoolProblem problem = random_pool_problem(seed);
    problem.batch <<= seed % 12;
    problem.channels <<= seed % 5;
    const PoolGeometry g = geometry_of(problem);
    const auto variants = gpu::pool_variants(g, 132);
    ASSERT_THAT(variants, Contains(Field(&gpu::PoolVariant::access, gpu::PoolAccess::scalar)));
    for (const gpu::PoolVariant variant : variants) {
      if (variant.walk == gpu::PoolWalk::parallel || variant.walk == gpu::PoolWalk::separable)
        continue;
      const gpu::PoolLaunch launch = gpu::plan_pool_launch(g, variant, {132});
      const auto [x, y, z] = launch.block;
      const gpu::Bricks& bricks = launch.args.bricks;
      const std::int64_t per_image = bricks.packs.value() * bricks.inner.value() *
                                     bricks.middle.value() * bricks.outer.value();
      ASSERT_LE(x * y * z, max_threads_of(variant.access, g.type));
      ASSERT_LE(z, 64);
      ASSERT_GE(bricks.packs.value() * x * lanes_of(variant.access, g.type), g.channels);
      ASSERT_GE(bricks.inner.value() * y, g.inner.outputs);
      ASSERT_GE(bricks.middle.value() << bricks.middle_bits, g.middle.outputs);
      const int outer_bricks = static_cast<int>(bricks.outer.value());
      ASSERT_GE(variant.walk == gpu::PoolWalk::sliding ? launch.args.slides.start(outer_bricks)
                                                       : outer_bricks << bricks.outer_bits,
                g.outer.outputs);
      ASSERT_GE(launch.blocks / per_image << bricks.image_bits, g.batch);
    }
  }
}

}  // namespace
}  // namespace matdyno::testing
