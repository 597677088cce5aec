#include <gtest/gtest.h>

#include <algorithm>
#include <random>

#include "backends/cuda/gemm/ranking.hpp"
#include "backends/gpu/gemm/tiling.hpp"
#include "tests/backends/cuda/portable_gemm/exact.hpp"
#include "tests/backends/cuda/streaming_gemm/host_gpu.hpp"

namespace matdyno::testing {
namespace {

constexpr cuda::portable::Gpu h100{90, 90, {132, 227 << 10}};

class Dice {
 public:
  explicit Dice(unsigned seed) : engine_(seed) {}

  int below(std::size_t end) { return static_cast<int>(engine_() % end); }
  bool one_in(int cases) { return below(cases) == 0; }

  template <class Value>
  Value pick(std::initializer_list<Value> values) {
    return std::data(values)[below(values.size())];
  }

  std::int64_t size(int most) {
    const std::int64_t any = below(one_in(2) ? most : std::min(most, 20)) + 1;
    return round_up(any, pick({1, 1, 4, 16}));
  }

 private:
  std::mt19937 engine_;
};

/// Each array is dense, has padded lines, or has gaps between its matrices as well.
GemmProblem with_any_strides_and_scalars(GemmProblem p, Dice& dice) {
  const auto spread = [&](std::int64_t lines, std::int64_t& ld, std::int64_t& stride) {
    if (dice.one_in(3)) ld = dice.one_in(2) ? round_up(ld, 16) : ld + dice.below(9);
    stride = lines * ld + dice.pick({0, 0, 0, 0, 16, 3});
  };
  spread(extent_of_a(p).rows, p.lda, p.stride_a);
  spread(extent_of_b(p).rows, p.ldb, p.stride_b);
  spread(p.m, p.ldc, p.stride_c);
  spread(p.m, p.ldd, p.stride_d);
  if (dice.one_in(8)) (dice.one_in(2) ? p.stride_a : p.stride_b) = 0;
  p.alpha = dice.pick({1, 1, -2});
  p.beta = dice.pick({0, 0, 1, -3});
  if (dice.one_in(2)) std::tie(p.ldc, p.stride_c) = std::tie(p.ldd, p.stride_d);
  validate(p);
  return p;
}

/// As if allocated `lead` bytes before its first element, and up to its last.
class Array {
 public:
  Array(const Bytes& bytes, int lead) : memory_(lead, poison), lead_(lead) {
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
  }

  void* data() { return memory_.data() + lead_; }
  [[nodiscard]] host_gpu::Region allocation() const { return memory_; }
  [[nodiscard]] host_gpu::Region elements() const { return allocation().subspan(lead_); }
  [[nodiscard]] Bytes bytes() const { return {memory_.begin() + lead_, memory_.end()}; }

 private:
  Bytes memory_;
  int lead_;
};

/// D after a launch with pointers of any alignment, and blocks in any order.
template <class Plan>
Bytes solve(const GemmProblem& p, const Plan& plan, const HostOperands& host, Array& workspace,
            Dice& dice) {
  const auto lead = [&](Type type) { return dice.one_in(4) ? dice.below(16) * size_of(type) : 0; };
  const bool in_place = p.beta != 0 && p.ldc == p.ldd && p.stride_c == p.stride_d && dice.one_in(2);
  Array a(host.a, lead(p.input));
  Array b(host.b, lead(p.input));
  Array c(host.c, lead(p.output));
  Array d(in_place ? host.c : Bytes(extent_of_d(p).span() * size_of(p.output), poison),
          lead(p.output));
  Array& addend = in_place ? d : c;
  const auto launch =
      launch_of(p, plan, {a.data(), b.data(), addend.data(), d.data()}, workspace.data());
  host_gpu::Grid grid{.blocks = launch.blocks,
                      .threads = launch.threads,
                      .shared_bytes = launch.shared_bytes,
                      .readable = {a.allocation(), b.allocation(), workspace.elements()},
                      .writable = {d.elements(), workspace.elements()},
                      .seed = static_cast<unsigned>(dice.below(1000))};
  if (p.beta != 0) grid.readable.push_back(addend.elements());
  EXPECT_LE(launch.shared_bytes, h100.chip.shared_bytes);
  host_gpu::run(grid, [&, kernel = kernel_of(p, plan)] { kernel(launch.args); });
  return d.bytes();
}

/// On small integers a plan must give the reference's bits and leave D's gaps alone. On other
/// numbers it must at least agree with itself, from a workspace that has been used before.
template <class Plan>
void check_one_of(const std::vector<Plan>& plans, const GemmProblem& p, Dice& dice) {
  ASSERT_FALSE(plans.empty());
  const Plan& plan = plans[dice.below(plans.size())];
  SCOPED_TRACE(::testing::Message() << plan.name() << ": " << name_of(p.layout) << " " << p.m << "x"
                                    << p.n << "x" << p.k << " batch " << p.batch);
  Array workspace(Bytes(plan.workspace_bytes()), 0);
  const HostOperands integers(p, FillKind::integers);
  EXPECT_TRUE(solve(p, plan, integers, workspace, dice) == reference(p, integers));
  if (!dice.one_in(4)) return;
  const HostOperands any(p, FillKind::random);
  const Bytes first = solve(p, plan, any, workspace, dice);
  EXPECT_TRUE(solve(p, plan, any, workspace, dice) == first);
  EXPECT_TRUE(solve(p, plan, integers, workspace, dice) == reference(p, integers));
}

/// `--gtest_shuffle --gtest_repeat=N` draws other problems each time.
unsigned seed_for(const GemmTypes& types) {
  const int turn = GTEST_FLAG_GET(shuffle) ? ::testing::UnitTest::GetInstance()->random_seed() : 0;
  return turn * 1000 + static_cast<unsigned>(types.input) * 100 +
         static_cast<unsigned>(types.accumulator) * 10 + static_cast<unsigned>(types.output);
}

class SmallGemmOnHost : public ::testing::TestWithParam<GemmTypes> {};

TEST_P(SmallGemmOnHost, SolvesRandomBatches) {
  Dice dice(seed_for(GetParam()));
  for (int turn = 0; turn < 24; ++turn) {
    const int most = turn % 6 == 0 ? 140 : 64;
    const std::array sizes{dice.size(most), dice.size(most), dice.size(most)};
    const std::int64_t work = round_up(sizes[0], 16) * round_up(sizes[1], 16) * (sizes[2] + 16);
    const GemmProblem p = with_any_strides_and_scalars(
        problem_of(GetParam(), sizes[0], sizes[1], sizes[2], all_layouts.at(turn % 4),
                   2 + dice.below(1 + 200000 / work)),
        dice);
    check_one_of(cuda::small::rank_plans(p, h100), p, dice);
  }
}

INSTANTIATE_TEST_SUITE_P(Types, SmallGemmOnHost, ::testing::ValuesIn(all_gemm_types),
                         name_of_types);

class WideGemmOnHost : public ::testing::TestWithParam<GemmTypes> {};

TEST_P(WideGemmOnHost, MultipliesAFewVectors) {
  Dice dice(seed_for(GetParam()));
  const int most = cuda::vectors::most_vectors(size_of(GetParam().input));
  for (int turn = 0; turn < 96; ++turn) {
    std::int64_t m = 1 + dice.below(std::min(cuda::vectors::counts.at(turn / 4 % 4), most));
    std::int64_t n = dice.size(280);
    const std::int64_t k = round_up(32 + dice.below(n < 40 ? 900 : 150), dice.pick({1, 4, 32}));
    if (dice.one_in(2)) std::swap(m, n);
    const GemmProblem p = with_any_strides_and_scalars(
        problem_of(GetParam(), m, n, k, all_layouts.at(turn % 4), dice.pick({1, 1, 2})), dice);
    check_one_of(cuda::vectors::rank_plans(p, h100), p, dice);
  }
}

/// What a tiled kernel leaves in the workspace, with NaNs where it writes nothing.
Bytes parts_of(const GemmProblem& p, const cuda::deep::Plan& plan, const HostOperands& host) {
  Bytes parts(plan.workspace_bytes(), poison);
  const std::int64_t share = gpu::k_per_split(p, plan.kernel.tile, plan.splits);
  const std::int64_t ld = gpu::partial_ld(p);
  for (std::int64_t index = 0; index < p.batch * plan.splits * p.m * ld; ++index) {
    const std::int64_t column = index % ld;
    const std::int64_t row = index / ld % p.m;
    const std::int64_t first = index / ld / p.m % plan.splits * share;
    const std::int64_t matrix = index / ld / p.m / plan.splits;
    if (column >= p.n) continue;
    double sum = 0;
    for (std::int64_t k = first; k < std::min(first + share, p.k); ++k) {
      sum += load_element(host.a.data(), p.input, matrix * p.stride_a + row * p.lda + k) *
             load_element(host.b.data(), p.input, matrix * p.stride_b + column * p.ldb + k);
    }
    store_element(parts.data(), p.input, index, sum);
  }
  return parts;
}

TEST_P(WideGemmOnHost, AddsThePartsOfADeepK) {
  Dice dice(seed_for(GetParam()));
  for (int turn = 0; turn < 14; ++turn) {
    const auto splits = static_cast<int>(round_up(5 << turn / 2, 8)) + dice.below(5);
    const int side = splits < 50 ? 40 : 12;
    const GemmProblem p = with_any_strides_and_scalars(
        problem_of(GetParam(), dice.size(side), dice.size(side), splits, Layout::tn, 1 + turn % 3),
        dice);
    const cuda::deep::Plan plan{{{.tile = {1, 1, 1}}, splits},
                                static_cast<std::size_t>(gpu::partial_bytes(p, splits))};
    const HostOperands host(p, FillKind::integers);
    Array workspace(parts_of(p, plan, host), 0);
    EXPECT_TRUE(solve(p, plan, host, workspace, dice) == reference(p, host))
        << p.m << "x" << p.n << " in " << splits << " parts";
  }
}

INSTANTIATE_TEST_SUITE_P(Types, WideGemmOnHost,
                         ::testing::Values(all_gemm_types[0], all_gemm_types[1]), name_of_types);

}  // namespace
}  // namespace matdyno::testing
