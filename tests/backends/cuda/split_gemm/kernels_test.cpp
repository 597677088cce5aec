#include <gtest/gtest.h>

#include <algorithm>
#include <cstring>
#include <random>
#include <string>
#include <vector>

#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "backends/cuda/gemm/split/fp32/fp32_gemm.hpp"
#include "probes/numerics/exact_product.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"
#include "tests/backends/cuda/portable_gemm/exact.hpp"
#include "tests/backends/cuda/split_gemm/on_host.hpp"

namespace matdyno::testing {
namespace {

/// On so few SMs, small problems take several waves and leave a tail.
Kernels assorted_kernels(const GemmProblem& p, std::size_t most) {
  auto candidates = fp32::candidates(p, h100_slice);
  std::ranges::shuffle(candidates, std::mt19937(static_cast<unsigned>(p.layout) + p.k));
  candidates.resize(std::min(most, candidates.size()));
  Kernels kernels;
  for (const auto& candidate : candidates) kernels.push_back(candidate.make());
  EXPECT_FALSE(kernels.empty());
  return kernels;
}

Bytes bytes_of(const std::vector<double>& lines, const MatrixExtent& extent, bool k_major,
               std::int64_t k) {
  return matrix_bytes(extent, Type::fp32, [&](auto, auto, auto row, auto column) {
    return k_major ? lines[(row * k) + column] : lines[(column * k) + row];
  });
}

/// One launch in a graph, replayed on whatever the operands then hold.
class Replay {
 public:
  Replay(const GemmProblem& p, std::string_view variant)
      : p_(p),
        gemm_(cuda::plan_gemm(p, variant)),
        a_(Bytes(4 * p.m * p.k)),
        b_(Bytes(4 * p.n * p.k)),
        d_(Bytes(4 * p.m * p.n)),
        workspace_(Bytes(gemm_->workspace_bytes())) {
    cudaGraph_t graph = nullptr;
    require_success(cudaStreamBeginCapture(cudaStreamPerThread, cudaStreamCaptureModeGlobal),
                    "capture");
    gemm_->launch({.a = a_.data(), .b = b_.data(), .d = d_.data()}, workspace_.data(),
                  cudaStreamPerThread);
    require_success(cudaStreamEndCapture(cudaStreamPerThread, &graph), "capture");
    cudaGraphExec_t ready = nullptr;
    require_success(cudaGraphInstantiate(&ready, graph), "instantiate");
    graph_.reset(ready);
    cudaGraphDestroy(graph);
  }

  [[nodiscard]] Bytes run(const HardProduct& product) const {
    a_.write(bytes_of(product.a, extent_of_a(p_), a_is_k_major(p_.layout), p_.k));
    b_.write(bytes_of(product.b, extent_of_b(p_), b_is_k_major(p_.layout), p_.k));
    require_success(cudaGraphLaunch(graph_.get(), nullptr), "replay");
    return d_.read();
  }

  [[nodiscard]] std::string way() const { return gemm_->last_way(workspace_.data(), nullptr); }

 private:
  GemmProblem p_;
  std::unique_ptr<cuda::Gemm> gemm_;
  DeviceArray a_, b_, d_, workspace_;
  std::unique_ptr<CUgraphExec_st, decltype(&cudaGraphExecDestroy)> graph_{nullptr,
                                                                          cudaGraphExecDestroy};
};

class SplitGemm : public ::testing::Test {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0 ||
        !cuda::hopper::current_hardware()) {
      GTEST_SKIP() << "no Hopper GPU";
    }
  }
};

TEST_F(SplitGemm, IsExactOnIntegersInEveryVariant) {
  GemmProblem p = make_gemm_problem(Type::fp32, 530, 650, 330);
  p.alpha = 2;
  p.beta = -1;
  expect_exact(p, assorted_kernels(p, 1000));
}

TEST_F(SplitGemm, TakesEveryLayoutBatchEdgeAndAlignment) {
  for (const Layout layout : all_layouts) {
    for (const auto& [m, n, k] :
         {std::array{1, 1, 1}, {131, 67, 260}, {9, 6, 16500}, {5, 8, 4100}}) {
      GemmProblem p = padded(make_gemm_problem(Type::fp32, m, n, k, layout, 3), m == 131 ? 1 : 4);
      p.beta = m % 2;
      if (m == 9) p.stride_b = 0;
      expect_exact(p, assorted_kernels(p, 3));
      expect_exact(p, assorted_kernels(p, 1), true);
    }
  }
}

/// The families follow one another through one graph and one workspace.
TEST_F(SplitGemm, TakesTheWayAndGivesTheBitsOfTheEmulation) {
  for (const Layout layout : {Layout::tn, Layout::nt}) {
    const GemmProblem p =
        make_gemm_problem(Type::fp32, 37, 70, layout == Layout::tn ? 70 : 290, layout);
    const Replay split(p, "split-128x64");
    const Replay native(p, {});
    for (const InputFamily& family : input_families()) {
      SCOPED_TRACE(family.name);
      const HardProduct product = make_hard_product(family, Type::fp32, p.m, p.n, p.k, 1);
      const Bytes results = split.run(product);
      ASSERT_EQ(split.way(), way_on_host(product));
      if (split.way() == "native") {
        EXPECT_TRUE(results == native.run(product));
      } else {
        EXPECT_EQ(std::memcmp(results.data(), split_on_host(product).data(), results.size()), 0);
      }
    }
  }
}

/// The native kernel adds such a product as a tree, so only the bound of eight units is left.
TEST_F(SplitGemm, ManyPiecesOfADeepSumStayWithinEightUnits) {
  const GemmProblem p = make_gemm_problem(Type::fp32, 64, 64, 65536);
  const HardProduct product =
      make_hard_product(find_input_family("positive"), Type::fp32, p.m, p.n, p.k, 1);
  const Bytes bytes = Replay(p, cuda::split_gemm_variants(p).front()).run(product);
  std::vector<float> results(p.m * p.n);
  std::memcpy(results.data(), bytes.data(), bytes.size());
  const std::vector<double> wide(results.begin(), results.end());
  EXPECT_LE(ExactProduct(product).grade(wide, Type::fp32).units, 8);
}

TEST_F(SplitGemm, GivesTheSameBitsOnEveryLaunch) {
  const GemmProblem p = make_gemm_problem(Type::fp32, 300, 500, 2000, Layout::nn);
  for_each_kernel(p, assorted_kernels(p, 8), HostOperands(p, FillKind::random), false,
                  [](const auto& run) { EXPECT_TRUE(run() == run()); });
}

TEST_F(SplitGemm, TheCostModelLeavesSmallAndSkinnyProductsToTheNativeKernel) {
  const auto splits = [](std::int64_t m, std::int64_t n, std::int64_t k) {
    return cuda::plan_gemm(make_gemm_problem(Type::fp32, m, n, k), cuda::split_gemm)
        ->variant()
        .starts_with("split-");
  };
  EXPECT_TRUE(splits(1024, 1024, 1024));
  EXPECT_FALSE(splits(128, 128, 128));
  EXPECT_FALSE(splits(4, 8192, 8192));
}

}  // namespace
}  // namespace matdyno::testing
