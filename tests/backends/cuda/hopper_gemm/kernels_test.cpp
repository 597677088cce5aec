#include <gtest/gtest.h>

#include <algorithm>
#include <random>
#include <set>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"
#include "tests/backends/cuda/portable_gemm/exact.hpp"
#include "tests/backends/cuda/portable_gemm/types.hpp"

namespace matdyno::testing {
namespace {

namespace hopper = cuda::hopper;

/// For each tile, one seeded pick of each way to divide the work.
Kernels assorted_kernels(const GemmProblem& p, const hopper::Hardware& hardware = few_sms) {
  std::vector<hopper::Plan> plans = hopper::rank_plans(p, hardware);
  std::ranges::shuffle(plans, std::mt19937(static_cast<unsigned>(p.layout) + p.k));
  std::set<std::tuple<int, int, hopper::Form, bool, bool, int>> seen;
  Kernels kernels;
  for (const hopper::Plan& plan : plans) {
    const hopper::Variant& v = plan.variant;
    const int division = v.parts > 1 ? 3 : v.splits > 1 ? 2 : v.shared_tail ? 1 : 0;
    const bool stores_transposed = v.swapped;
    if (seen.emplace(v.tile.rows, v.tile.cols, v.tile.form, v.turns_cols, stores_transposed,
                     division)
            .second) {
      kernels.push_back(hopper::make_gemm(p, plan));
    }
  }
  EXPECT_FALSE(kernels.empty());
  return kernels;
}

class HopperGemm : public ::testing::TestWithParam<GemmTypes> {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0 || !hopper::current_hardware()) {
      GTEST_SKIP() << "no Hopper GPU";
    }
  }

  static GemmProblem problem(std::int64_t m, std::int64_t n, std::int64_t k,
                             Layout layout = Layout::tn, std::int64_t batch = 1) {
    return problem_of(GetParam(), m, n, k, layout, batch);
  }
};

TEST_P(HopperGemm, SeveralWavesWithRaggedEdges) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = padded(problem(131, 264, 70, layout, 3), 16);
    p.fast_accumulation = is_fp8(p.input) && a_is_k_major(layout);
    p.alpha = b_is_k_major(layout) ? 1 : -2;
    p.beta = b_is_k_major(layout) ? 0 : 3;
    expect_exact(p, assorted_kernels(p));
  }
}

// Its first wgmma must drop the sums of the tile before.
TEST_P(HopperGemm, TheShortKernelOverSeveralWaves) {
  for (const Layout layout : all_layouts) {
    const int k_bytes = a_is_k_major(layout) ? 1056 : 96;
    GemmProblem p = padded(problem(650, 776, k_bytes / size_of(GetParam().input), layout), 16);
    p.fast_accumulation = is_fp8(p.input) && b_is_k_major(layout);
    Kernels kernels;
    for (const hopper::Plan& plan : hopper::rank_plans(p, few_sms)) {
      if (plan.takes_short_kernel) kernels.push_back(hopper::make_gemm(p, plan));
    }
    if (kernels.empty()) GTEST_SKIP() << "these types have no such kernel";
    expect_exact(p, kernels);
  }
}

TEST_P(HopperGemm, RalliesChangeNothingAndLeaveTheirCountAtZero) {
  const GemmProblem p = padded(problem(1200, 1100, 384 / size_of(GetParam().input)), 16);
  if (is_wide(hopper::math_of(p))) GTEST_SKIP() << "these types do not rally";
  const HostOperands host(p, FillKind::integers);
  const Bytes expected = reference(p, host);
  const DeviceArray a(host.a), b(host.b), d(Bytes(expected.size(), poison));
  int tried = 0;
  for (hopper::Plan plan : hopper::rank_plans(p, few_sms)) {
    const int bits = tried % 2;
    const int count = ((plan.schedule.whole_tiles / plan.schedule.workers) - 1) >> bits;
    if (!can_rally(plan.variant.tile, plan.is_layer) || count < 1) continue;
    plan.rallies = {count, bits};
    plan.rally_offset = plan.workspace_bytes;
    const DeviceArray workspace(Bytes(plan.rally_offset + 4));
    d.write(Bytes(expected.size(), poison));
    hopper::make_gemm(p, plan)->launch({.a = a.data(), .b = b.data(), .d = d.data()},
                                       workspace.data(), nullptr);
    EXPECT_TRUE(d.read() == expected) << plan.variant.name();
    const Bytes left = workspace.read();
    EXPECT_EQ(Bytes(left.end() - 4, left.end()), Bytes(4)) << plan.variant.name();
    if (++tried == 12) break;
  }
  EXPECT_GE(tried, 4);
}

TEST_P(HopperGemm, SplitsAndSharedTails) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = padded(problem(9, 136, 2100, layout), 16);
    p.beta = 1;
    expect_exact(p, assorted_kernels(p));
  }
}

TEST_P(HopperGemm, UnalignedLinesAndPointers) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = problem(35, 67, 301, layout, 2);
    p.alpha = 2;
    p.beta = -3;
    expect_exact(p, assorted_kernels(p), true);
  }
}

TEST_P(HopperGemm, FallsBackWhenOnlyThePointersAreUnaligned) {
  const GemmProblem p = problem(48, 32, 64);
  Kernels kernels;
  const hopper::Plan plan = hopper::rank_plans(p, hopper::current_hardware().value()).at(0);
  kernels.push_back(cuda::plan_gemm(p, plan.variant.name()));
  expect_exact(p, kernels, true);
}

TEST_P(HopperGemm, SizesOfOneAndARepeatedOperand) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = problem(1, 1, 1, layout);
    expect_exact(p, assorted_kernels(p));
    p = problem(1, 9, 129, layout, 3);
    p.stride_b = 0;
    expect_exact(p, assorted_kernels(p));
  }
}

// Deep enough for the warpgroups to meet, and for every chunk of C and D to have its own step.
TEST_P(HopperGemm, DeepTilesWithCInEveryCluster) {
  GemmProblem p = padded(problem(400, 392, 1300 / size_of(GetParam().input), Layout::tn, 2), 16);
  p.beta = -1;
  Kernels kernels = assorted_kernels(p);
  for (const auto& [rows, cols] : {std::pair{4, 1}, {1, 4}, {4, 2}, {2, 4}}) {
    for (const hopper::Tile tile : {hopper::Tile{64, 64}, {128, 128}}) {
      if (is_wide(hopper::math_of(p))) continue;
      kernels.push_back(
          hopper::make_gemm(p, hopper::make_plan(p, {tile, rows, cols}, few_sms).value()));
    }
  }
  expect_exact(p, kernels);
}

TEST_P(HopperGemm, EveryNumberOfPartsInEveryCluster) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = padded(problem(144, 176, 1200 / size_of(GetParam().input), layout), 16);
    p.beta = a_is_k_major(layout) ? 0 : 2;
    std::vector<hopper::Plan> plans = hopper::rank_plans(p, hopper::current_hardware().value());
    std::ranges::shuffle(plans, std::mt19937(static_cast<unsigned>(layout)));
    std::set<std::array<int, 3>> seen;
    Kernels kernels;
    for (const hopper::Plan& plan : plans) {
      const hopper::Variant& v = plan.variant;
      if (v.parts > 1 && seen.insert({v.cluster_rows, v.cluster_cols, v.parts}).second)
        kernels.push_back(hopper::make_gemm(p, plan));
    }
    EXPECT_GE(kernels.size(), 11);
    expect_exact(p, kernels);
  }
}

TEST_P(HopperGemm, EveryFamilyCanBeCalledOff) {
  if (!is_wide(hopper::math_of(problem(1, 1, 1)))) GTEST_SKIP() << "these types have no standby";
  // One for each of the ring, its copies, its splits, and the small, vectors and deep kernels.
  for (const auto& [m, n, k, batch] : {std::array{512, 768, 256, 1},
                                       {1025, 1025, 1025, 1},
                                       {128, 128, 40000, 1},
                                       {8, 8, 8, 2000},
                                       {1, 4096, 1024, 1},
                                       {32, 32, 40000, 1}}) {
    const GemmProblem p = problem(m, n, k, Layout::tn, batch);
    const auto gemm = cuda::plan_standby_gemm(p);
    const Bytes blank(extent_of_d(p).span() * size_of(p.output), poison);
    const DeviceArray a(Bytes(extent_of_a(p).span() * size_of(p.input)));
    const DeviceArray b(Bytes(extent_of_b(p).span() * size_of(p.input)));
    const DeviceArray d(blank);
    const DeviceArray workspace(Bytes(gemm->workspace_bytes()));
    for (const unsigned char wanted : {0, 1}) {
      const DeviceArray word(Bytes(sizeof(std::uint32_t), wanted));
      gemm->launch_if(static_cast<const std::uint32_t*>(word.data()),
                      {.a = a.data(), .b = b.data(), .d = d.data()}, workspace.data(), nullptr);
      EXPECT_TRUE(d.read() == (wanted != 0 ? Bytes(blank.size()) : blank)) << gemm->variant();
    }
  }
}

TEST_P(HopperGemm, AFewVectors) {
  if (GetParam().accumulator == Type::fp16 || is_fp8(GetParam().input) ||
      is_wide(hopper::math_of(problem(1, 1, 1))))
    GTEST_SKIP() << "these types have no such kernel";
  for (const auto& [m, n, k] : {std::array{1, 1, 16}, {3, 45, 1040}, {21, 2, 9008}, {4, 9, 144}}) {
    GemmProblem p = padded(problem(m, n, k, Layout::tn, 2), 16);
    p.alpha = -1;
    p.beta = n % 2;
    Kernels kernels;
    kernels.push_back(cuda::plan_gemm(p, hopper::gemv_name));
    expect_exact(p, kernels);
    expect_exact(p, kernels, true);
  }
}

TEST_P(HopperGemm, SameBitsOnEveryRun) {
  const GemmProblem p = problem(200, 136, 8000);
  for_each_kernel(p, assorted_kernels(p, hopper::current_hardware().value()),
                  HostOperands(p, FillKind::random), false,
                  [](const auto& run) { EXPECT_TRUE(run() == run()); });
}

INSTANTIATE_TEST_SUITE_P(Types, HopperGemm, ::testing::ValuesIn(all_gemm_types), name_of_types);

}  // namespace
}  // namespace matdyno::testing
