#include "backends/cuda/gemm/ranking.hpp"

#include <gmock/gmock.h>

#include <algorithm>
#include <set>

#include "backends/cuda/gemm/crowding.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"
#include "tests/backends/cuda/portable_gemm/types.hpp"

namespace matdyno::testing {
namespace {

using cuda::RankedPlan;
using cuda::portable::Gpu;
using ::testing::AllOf;
using ::testing::EndsWith;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::StartsWith;

constexpr Gpu turing{75, 75, {40, 64 << 10}};
constexpr Gpu ada{89, 89, {128, 99 << 10}};
constexpr Gpu hopper{
    90,
    90,
    {132, 227 << 10,
     cuda::portable::bytes_per_cycle_on_hopper(testing::h100.memory_bytes_per_s, 132)}};

template <class... Sizes>
std::string winner(Type type, Sizes... sizes) {
  return cuda::rank_variants(make_gemm_problem(type, sizes...), hopper, testing::h100).front().name;
}

TEST(GemmRanking, EachFamilyWinsItsCornerAndNoneTheMiddle) {
  using enum Type;
  EXPECT_THAT(winner(fp16, 16, 16, 16, Layout::nn, 20000), StartsWith("small-16x16-by"));
  EXPECT_THAT(winner(bf16, 197, 64, 197, Layout::nn, 384), StartsWith("small-"));
  EXPECT_THAT(winner(fp32, 1, 8192, 8192), StartsWith("vectors-1"));
  EXPECT_THAT(winner(fp32, 32, 64, 200000, Layout::nt), StartsWith("deep-"));
  EXPECT_THAT(winner(fp64, 2500, 2500, 2500, Layout::nn), EndsWith("-tail"));
  EXPECT_THAT(winner(tf32, 16, 8192, 8192, Layout::nn), HasSubstr("-swap-turn"));
  EXPECT_THAT(winner(int8, 128, 128, 200000, Layout::nt), HasSubstr("-turn2"));
  EXPECT_THAT(winner(bf16, 512, 512, 256, Layout::tn, 64), StartsWith("wgmma-"));
  EXPECT_THAT(winner(fp32, 2048, 2048, 2048), StartsWith("ring-fma-"));
}

TEST(GemmRanking, OnlyOutputAsWideAsTheSumsEndsInAPass) {
  const auto variants_of = [](Type type) {
    GemmProblem p = make_gemm_problem(type, 1, 8192, 8192);
    p.bias = true;
    return cuda::rank_variants(p, hopper, testing::h100);
  };
  EXPECT_THAT(variants_of(Type::fp32).front().name,
              AllOf(StartsWith("vectors-1"), EndsWith("-pass")));
  EXPECT_TRUE(std::ranges::none_of(variants_of(Type::bf16), &RankedPlan::ends_in_pass));
}

TEST(Crowding, LeavesAnSmRoomForItsShareAndNoMore) {
  constexpr int of_sm = hopper.chip.shared_bytes + cuda::reserved_shared_bytes;
  for (int share = 1; share < 16; ++share) {
    const int bytes = cuda::shared_bytes_against_crowding((132 * share) - 5, 16, hopper);
    EXPECT_EQ(of_sm / (round_up(bytes, 128) + cuda::reserved_shared_bytes), share);
  }
  EXPECT_EQ(cuda::shared_bytes_against_crowding(132 * 16, 16, hopper), 0);
  EXPECT_EQ(cuda::shared_bytes_against_crowding(100, 16, ada), 0);
}

void expect_sound(const GemmProblem& p, const Gpu& gpu) {
  std::set<std::string> names;
  for (const RankedPlan& ranked : cuda::rank_variants(p, gpu, std::nullopt)) {
    SCOPED_TRACE(ranked.name);
    EXPECT_TRUE(names.insert(ranked.name).second);
    EXPECT_GT(ranked.seconds, 0);
    const auto check = [&](const auto& plan) {
      if constexpr (requires { launch_of(p, plan, {}, nullptr); }) {
        std::array<char, 1> workspace{};
        const auto launch = launch_of(p, plan, {}, workspace.data());
        EXPECT_LE(launch.shared_bytes, gpu.chip.shared_bytes);
        EXPECT_LE(launch.blocks - 1, INT32_MAX - 1U);
        EXPECT_LE(plan.workspace_bytes(), 32 << 20);
      }
    };
    std::visit(check, ranked.plan);
  }
}

TEST(GemmRanking, StaysWithinTheChipAtAnySize) {
  constexpr std::int64_t most = INT32_MAX;
  constexpr std::array<std::array<std::int64_t, 4>, 8> shapes{{{1, 1, 1, most},
                                                               {64, 64, 64, most},
                                                               {512, 512, 8, 1 << 26},
                                                               {63, 61, 2048, 2},
                                                               {most, 8, 33, 1},
                                                               {4, most, 32, 1 << 16},
                                                               {1, 1, most, 1},
                                                               {255, 257, 65537, 1}}};
  for (const Gpu& gpu : {ada, hopper}) {
    for (const Type type : {Type::fp64, Type::fp32, Type::bf16, Type::int8}) {
      for (const Layout layout : {Layout::tn, Layout::nt}) {
        for (const auto& [m, n, k, batch] : shapes)
          expect_sound(make_gemm_problem(type, m, n, k, layout, batch), gpu);
      }
    }
  }
}

TEST(GemmRanking, LeavesOutWhatTheKernelsCannotDo) {
  const GemmProblem batch = make_gemm_problem(Type::fp16, 16, 16, 16, Layout::tn, 100);
  EXPECT_THAT(cuda::small::rank_plans(batch, turing), IsEmpty());

  GemmProblem p = batch;
  p.bias = true;
  EXPECT_THAT(cuda::small::rank_plans(p, hopper), IsEmpty());

  p = batch;
  p.stride_b = 1 << 30;
  ASSERT_EQ(cuda::small::rank_plans(p, hopper).size(), 1);
  EXPECT_EQ(cuda::small::rank_plans(p, hopper).front().name(), "small-16x16");
  p.lda = 1 << 27;
  EXPECT_THAT(cuda::small::rank_plans(p, hopper), IsEmpty());
}

}  // namespace
}  // namespace matdyno::testing
