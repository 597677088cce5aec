// Max pooling of a 4×4 image on the CPU, with the place of each maximum.

#include <matdyno/cpu_pool.hpp>

#include <array>
#include <cstdio>

int main() {
  using namespace matdyno;
  PoolProblem problem =
      make_pool_problem(PoolOp::max, Type::fp32, {1, 4, 4, 1}, /*window=*/2, /*stride=*/2);
  problem.indices = true;

  const std::array<float, 16> image{3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3};
  std::array<float, 4> maxima{};
  std::array<std::int64_t, 4> indices{};
  cpu::plan_pool(problem)->run({image.data(), maxima.data(), indices.data()});

  for (std::size_t i = 0; i < maxima.size(); ++i) {
    std::printf("%g at %d\n", maxima[i], static_cast<int>(indices[i]));
  }
}
