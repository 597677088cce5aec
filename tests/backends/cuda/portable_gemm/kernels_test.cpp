#include <gtest/gtest.h>

#include <cmath>
#include <cstring>

#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "backends/cuda/gemm/ranking.hpp"
#include "tests/backends/cuda/portable_gemm/exact.hpp"
#include "tests/backends/cuda/portable_gemm/types.hpp"

namespace matdyno::testing {
namespace {

Kernels all_variants(const GemmProblem& p) {
  Kernels kernels;
  for (const cuda::RankedPlan& ranked : cuda::rank_variants(p, cuda::current_gpu(), std::nullopt))
    kernels.push_back(cuda::plan_gemm(p, ranked.name));
  return kernels;
}

void expect_exact(const GemmProblem& p, bool misaligned = false) {
  testing::expect_exact(p, all_variants(p), misaligned);
}

class PortableGemm : public ::testing::TestWithParam<GemmTypes> {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no CUDA device";
  }

  static GemmProblem problem(std::int64_t m, std::int64_t n, std::int64_t k,
                             Layout layout = Layout::tn, std::int64_t batch = 1) {
    return problem_of(GetParam(), m, n, k, layout, batch);
  }
};

TEST_P(PortableGemm, AlignedLinesWithRaggedEdges) {
  for (const Layout layout : all_layouts) {
    expect_exact(padded(problem(131, 133, 384, layout), 16));
    expect_exact(padded(problem(16, 48, 150, layout), 16));
  }
}

TEST_P(PortableGemm, UnalignedLinesAndPointers) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = problem(67, 35, 301, layout, 2);
    p.alpha = 2;
    p.beta = -3;
    expect_exact(p);
    expect_exact(padded(p, 16), true);
  }
}

TEST_P(PortableGemm, SplitsOfALongK) {
  for (const Layout layout : all_layouts) {
    GemmProblem p = problem(5, 7, 5003, layout, 2);
    p.beta = 1;
    ASSERT_GT(rank_choices(p, cuda::current_gpu()).front().splits, 1);
    expect_exact(p);
    expect_exact(padded(p, 16));
  }
}

TEST_P(PortableGemm, SizesOfOneAndARepeatedOperand) {
  for (const Layout layout : all_layouts) {
    expect_exact(problem(1, 1, 1, layout));
    GemmProblem p = problem(1, 9, 129, layout, 3);
    p.stride_b = 0;
    expect_exact(p);
  }
}

TEST_P(PortableGemm, SmallMatricesAndAFewVectors) {
  constexpr std::array<std::array<int, 4>, 7> shapes{{{16, 16, 16, 301},
                                                      {13, 27, 9, 150},
                                                      {64, 64, 40, 3},
                                                      {1, 300, 1028, 1},
                                                      {260, 3, 700, 2},
                                                      {8, 131, 517, 1},
                                                      {140, 16, 512, 1}}};
  for (const Layout layout : all_layouts) {
    for (const auto& [m, n, k, batch] : shapes) {
      GemmProblem p = problem(m, n, k, layout, batch);
      expect_exact(p);
      p.alpha = -1;
      p.beta = 2;
      expect_exact(p, true);
    }
  }
}

TEST_P(PortableGemm, BatchLongerThanAGrid) { expect_exact(problem(1, 1, 1, Layout::tn, 65537)); }

TEST_P(PortableGemm, SameBitsOnEveryRun) {
  const GemmProblem p = problem(40, 24, 2000);
  for_each_kernel(p, all_variants(p), HostOperands(p, FillKind::random), false,
                  [](const auto& run) { EXPECT_TRUE(run() == run()); });
}

TEST_P(PortableGemm, EveryCodeOfANarrowTypeSurvives) {
  const Type input = GetParam().input;
  if (size_of(input) > 2) GTEST_SKIP() << "too many codes";
  const GemmProblem p = problem(1 << 8 * size_of(input), 1, 1);
  HostOperands host(p, FillKind::ones);
  for (std::int64_t code = 0; code < p.m; ++code) {
    std::memcpy(&host.a[code * size_of(input)], &code, size_of(input));
  }
  const std::vector<double> expected = decoded(reference(p, host), p.output);
  const auto same = [](double x, double y) { return x == y || (std::isnan(x) && std::isnan(y)); };
  for_each_kernel(p, all_variants(p), host, false, [&](const auto& run) {
    EXPECT_TRUE(std::ranges::equal(decoded(run(), p.output), expected, same));
  });
}

INSTANTIATE_TEST_SUITE_P(Types, PortableGemm, ::testing::ValuesIn(all_gemm_types), name_of_types);

}  // namespace
}  // namespace matdyno::testing
