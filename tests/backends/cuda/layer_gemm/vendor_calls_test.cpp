#include <gtest/gtest.h>

#include <cstdint>
#include <vector>

#include "backends/cuda/gemm_bench/lt_calls.hpp"

namespace matdyno::testing {
namespace {

TEST(VendorCalls, NoStreamIsLeftWithoutAGroup) {
  const auto lanes = [](const std::vector<std::int32_t>& rows) {
    GemmProblem problem = make_gemm_problem(Type::fp16, 60, 64, 64);
    problem.groups = std::ssize(rows);
    const auto calls = cuda::lt::plan_calls(problem, rows, cuda::lt::Fusion::all);
    return calls ? calls->lanes() : 0;
  };
  EXPECT_EQ(lanes({60}), 1);
  EXPECT_EQ(lanes({10, 20, 30}), 3);
  EXPECT_EQ(lanes({0, 30, 0, 30, 0}), 2);
  EXPECT_EQ(lanes({10, 10, 10, 10, 10, 10}), 4);
}

}  // namespace
}  // namespace matdyno::testing
