#include <gmock/gmock.h>
#include <sys/mman.h>

#include <algorithm>

#include "matdyno/cpu_pool.hpp"
#include "ops/pool/params.hpp"
#include "ops/pool/worker/backend.hpp"
#include "ops/pool/worker/judge.hpp"
#include "tests/ops/gemm/on_device.hpp"
#include "tests/ops/pool/random_problems.hpp"

namespace matdyno::testing {
namespace {

class PoolKernels : public OnDevice {
 protected:
  static constexpr std::size_t guard_bytes = 256;
  static constexpr std::uint8_t poison = 0x7b;

  PoolBackend& backend() { return device_->facet<PoolBackend>(); }

  /// With `shift`, each tensor begins so many elements after an aligned address.
  PoolResult run(const PoolProblem& problem, const PoolKernel& kernel,
                 const std::vector<std::byte>& input, int shift = 0) {
    PoolResult result(geometry_of(problem));
    const std::size_t offset = shift * size_of(problem.type);
    const std::size_t output_bytes = 2 * guard_bytes + result.values.size();
    const std::size_t index_bytes = result.indices.size() * sizeof(std::int64_t);
    const Buffer in = device_->allocate(offset + input.size());
    const Buffer out = device_->allocate(output_bytes);
    const Buffer indices = device_->allocate(index_bytes + (shift + 1) * sizeof(std::int64_t));
    const PoolOperands operands{in.get() + offset, out.get() + guard_bytes + offset,
                                reinterpret_cast<std::int64_t*>(indices.get()) + shift};
    device_->upload(in.get() + offset, input.data(), input.size());
    device_->set_bytes(out.get(), poison, output_bytes);
    kernel.launch(operands);

    std::vector<std::byte> written(output_bytes);
    device_->download(written.data(), out.get(), output_bytes);
    const auto values = std::span(written).subspan(guard_bytes + offset, result.values.size());
    std::ranges::copy(values, result.values.begin());
    std::ranges::fill(values, std::byte{poison});
    EXPECT_TRUE(written == std::vector(output_bytes, std::byte{poison}))
        << "wrote outside the output";
    if (problem.indices) device_->download(result.indices.data(), operands.indices, index_bytes);
    return result;
  }

  void expect_all_variants_match(const PoolProblem& problem, Values values, std::uint64_t seed,
                                 int shift = 0) {
    const std::vector<std::byte> input = random_pool_input(problem, values, seed);
    const PoolJudge judge(problem, input);
    for (const std::string& variant : backend().variants(problem)) {
      SCOPED_TRACE(variant + ": " + pool_axes().label(to_params(problem)));
      const PoolKernel kernel = backend().own_kernel(problem, variant);
      EXPECT_EQ(judge.judge_own(run(problem, kernel, input, shift), kernel.summing_depth).reason,
                "");
    }
  }
};

TEST_P(PoolKernels, MatchTheReferenceOnRandomGeometries) {
  for (std::uint64_t seed = 0; seed < 600 && !HasFailure(); ++seed) {
    SCOPED_TRACE(seed);
    expect_all_variants_match(random_pool_problem(seed), static_cast<Values>(seed % 3), seed,
                              seed % 7 == 0 ? 1 : 0);
  }
}

TEST_P(PoolKernels, MatchTheReferenceOnWindowsOfThousandsOfTaps) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    PoolProblem problem = random_pool_problem(seed);
    problem.axes = {{.size = 45, .window = 40, .stride = 9, .pad = 3}, {.size = 37, .window = 37}};
    expect_all_variants_match(problem, static_cast<Values>(seed % 2), seed);
  }
}

// Few channels are folded into vectors, and few outputs are shared by a cluster of blocks.
TEST_P(PoolKernels, MatchTheReferenceOnGlobalWindows) {
  for (std::uint64_t seed = 0; seed < 36; ++seed) {
    PoolProblem problem = random_pool_problem(seed);
    const std::int64_t side = seed % 9 == 0 ? 96 : 5 + seed % 4;
    if (seed % 4 == 1) problem.channels *= 9;
    problem.axes = {{.size = side, .window = side}, {.size = side + 4, .window = side + 4}};
    expect_all_variants_match(problem, static_cast<Values>(seed / 2 % 3), seed);
  }
}

// Blocks meet in the workspace, which each launch must leave fit for the next.
TEST_P(PoolKernels, MatchTheReferenceOnFewLargeWindows) {
  constexpr std::array channels{8, 3, 64, 24, 1, 136};
  // A scripted GPU is slow.
  const bool is_quick = on_gpu();
  int with_workspace = 0;
  for (std::uint64_t seed = 0; seed < (is_quick ? 12U : 4U); ++seed) {
    PoolProblem problem = random_pool_problem(seed);
    problem.batch = 1 + seed % 2;
    problem.channels = channels.at(seed % channels.size());
    const std::int64_t width = (is_quick ? 12000 : 1600) / problem.channels;
    problem.axes = {{.size = 200, .window = 200}, {.size = width, .window = width}};
    if (seed % 4 == 3) problem.axes[0] = {.size = 200, .window = 150, .stride = 70, .pad = 10};
    const PoolKernel kernel = backend().own_kernel(problem, backend().variants(problem).front());
    with_workspace += kernel.workspace != nullptr ? 1 : 0;
    for (const int launch : {0, 1, 2}) {
      SCOPED_TRACE(pool_axes().label(to_params(problem)));
      const auto input = random_pool_input(problem, static_cast<Values>(launch), seed);
      const PoolResult result = run(problem, kernel, input, launch == 1 && seed % 3 == 0 ? 1 : 0);
      EXPECT_EQ(PoolJudge(problem, input).judge_own(result, kernel.summing_depth).reason, "");
    }
    EXPECT_TRUE(kernel.workspace == nullptr || kernel.workspace->has_intact_margins());
  }
  EXPECT_EQ(with_workspace > 0, !device_->info().is_cpu());
}

// On 132 units, six blocks share each of these windows.
TEST_P(PoolKernels, MatchTheReferenceOnAboutThirtyLongWindows) {
  if (!on_gpu()) GTEST_SKIP() << "needs a GPU";
  for (const PoolOp op : {PoolOp::max, PoolOp::avg}) {
    for (const std::int64_t channels : {24, 32}) {
      expect_all_variants_match(make_pool_problem(op, Type::fp16, {31, 99, 99, channels}, 99, 1),
                                Values::random, channels);
    }
  }
}

// These take several tiles along each axis.
TEST_P(PoolKernels, MatchTheReferenceOnOverlappingWindows) {
  for (std::uint64_t seed = 0; seed < 36; ++seed) {
    PoolProblem problem = random_pool_problem(seed);
    const std::int64_t window = 3 + seed % 11;
    problem.batch = 1;
    problem.indices = false;
    problem.axes = {{.size = 14, .window = window, .stride = 1, .pad = window / 2},
                    {.size = 13 + 200 / problem.channels, .window = window, .stride = 1, .pad = 1}};
    expect_all_variants_match(problem, static_cast<Values>(seed % 3), seed);
  }
}

// A GPU thread makes a run of these, which is longer where the outer axis is.
TEST_P(PoolKernels, MatchTheReferenceOnWindowsThatShareAPlane) {
  for (std::uint64_t seed = 0; seed < 24; ++seed) {
    const auto bit = [&](int place) { return static_cast<int>(seed >> place & 1); };
    PoolProblem problem = make_pool_problem(PoolOp::max, random_pool_problem(seed).type,
                                            {1 + bit(3), 8 + bit(0), 4, 3 + bit(1), 8}, 3, 2);
    if (seed % 5 == 0) problem.axes[0].size += 2500;
    problem.ceil_mode = bit(2) != 0;
    for (PoolAxis& axis : problem.axes) axis.pad = bit(1);
    problem.axes[1].window -= bit(3);
    expect_all_variants_match(problem, static_cast<Values>(seed % 3), seed);
  }
}

// On a CPU, this output is large enough to be written around the caches, by several threads.
TEST_P(PoolKernels, MatchTheReferenceOnALargeOutput) {
  expect_all_variants_match(make_pool_problem(PoolOp::avg, Type::fp32, {2, 67, 66, 64}, 2, 1),
                            Values::random, 1);
}

// A kernel may start before the one that writes its input has ended.
TEST_P(PoolKernels, SeeWhatThePreviousLaunchWrote) {
  PoolProblem problem = make_pool_problem(PoolOp::max, Type::fp32, {1, 48, 48, 32}, 3, 1);
  for (PoolAxis& axis : problem.axes) axis.pad = 1;
  const std::vector<std::byte> input = random_pool_input(problem, Values::random, 1);
  constexpr int steps = 8;
  std::vector<std::byte> expected = input;
  std::vector<std::byte> got(input.size());
  for (int step = 0; step < steps; ++step) {
    reference_pool(problem, {expected.data(), got.data()});
    std::swap(expected, got);
  }
  const std::array buffers{device_->allocate(got.size()), device_->allocate(got.size())};
  for (const std::string& variant : backend().variants(problem)) {
    device_->upload(buffers[0].get(), input.data(), got.size());
    device_->set_bytes(buffers[1].get(), poison, got.size());
    const PoolKernel kernel = backend().own_kernel(problem, variant);
    const Launch launch = [&](int step) {
      kernel.launch({buffers.at(step % 2).get(), buffers.at(1 - step % 2).get()});
    };
    device_->batch(launch, steps, Batching::recorded)->run();
    device_->download(got.data(), buffers[0].get(), got.size());
    EXPECT_TRUE(got == expected) << variant;
  }
}

TEST_P(PoolKernels, RivalsAgreeOrSayWhyNot) {
  std::vector<PoolProblem> problems;
  // A library has other kernels for each type and rank.
  for (const Type type : {Type::fp16, Type::bf16, Type::fp32}) {
    for (const PoolOp op : {PoolOp::max, PoolOp::avg}) {
      problems.push_back(make_pool_problem(op, type, {2, 12, 12, 32}, 3, 2));
      problems.push_back(make_pool_problem(op, type, {2, 8, 8, 8, 32}, 3, 2));
    }
  }
  // cuDNN compiles its kernels for each problem.
  for (std::uint64_t seed = 0; seed < (on_gpu() ? 8U : 200U); ++seed)
    problems.push_back(random_pool_problem(seed));

  int compared = 0;
  std::string last_refusal;
  std::uint64_t seed = 0;
  for (const PoolProblem& problem : problems) {
    const std::vector<std::byte> input = random_pool_input(problem, Values::random, seed++);
    try {
      for (const PoolKernel& kernel : backend().vendor_kernels(problem)) {
        const PoolVerdict verdict =
            PoolJudge(problem, input).judge_rival(run(problem, kernel, input));
        EXPECT_NE(verdict.status, Status::failed)
            << pool_axes().label(to_params(problem)) << kernel.details << verdict.reason;
        ++compared;
      }
    } catch (const Unsupported& error) {
      last_refusal = error.what();
    }
  }
  if (compared > 0) return;
  ASSERT_THAT(last_refusal,
              ::testing::ContainsRegex("cannot open shared object|built without|has no .*rival"));
  GTEST_SKIP() << "needs the rival library: " << last_refusal;
}

TEST_P(PoolKernels, ReachOutputsBeyond2To31) {
  if (device_->info().is_cpu() || device_->free_bytes() < 10LL << 30)
    GTEST_SKIP() << "needs a GPU with 10 GiB free";
  const PoolProblem one = make_pool_problem(PoolOp::max, Type::fp16, {1, 64, 64, 64}, 2, 1);
  PoolProblem all = one;
  all.batch = 8500;
  const PoolGeometry g = geometry_of(all);
  ASSERT_GT(g.output_elements() - geometry_of(one).output_elements(), 1LL << 31);
  const std::vector<std::byte> image = random_pool_input(one, Values::random, 1);
  PoolResult result(geometry_of(one));
  const Buffer in = device_->allocate(all.batch * image.size());
  const Buffer out = device_->allocate(all.batch * result.values.size());
  std::byte* last_output = out.get() + (all.batch - 1) * result.values.size();
  device_->upload(in.get() + (all.batch - 1) * image.size(), image.data(), image.size());
  for (const std::string& variant : backend().variants(all)) {
    device_->set_bytes(last_output, poison, result.values.size());
    backend().own_kernel(all, variant).launch({in.get(), out.get()});
    device_->download(result.values.data(), last_output, result.values.size());
    EXPECT_EQ(PoolJudge(one, image).judge_own(result).reason, "") << variant;
  }
}

INSTANTIATE_TEST_SUITE_P(Devices, PoolKernels, OnDevice::ids(), OnDevice::name);

TEST(CpuPool, TheFallbackMatchesTheReference) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    const PoolProblem problem = random_pool_problem(seed);
    const auto input = random_pool_input(problem, static_cast<Values>(seed % 3), seed);
    PoolResult result(geometry_of(problem));
    cpu::plan_pool(problem, cpu::pool_variants().back())
        ->run({input.data(), result.values.data(), result.indices.data()});
    ASSERT_EQ(PoolJudge(problem, input).judge_own(result).reason, "") << "seed " << seed;
  }
}

TEST(CpuPool, ReachesInputsAndIndicesBeyond2To32) {
  constexpr std::int64_t side = 70001;
  PoolProblem problem = make_pool_problem(PoolOp::max, Type::bf16, {1, side, side, 1}, 2, side - 2);
  problem.indices = true;
  // Only the pages at the corners are ever touched.
  constexpr std::size_t bytes = side * side * 2;
  void* input = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (input == MAP_FAILED) GTEST_SKIP() << "needs 10 GB of address space";
  constexpr std::uint16_t one = 0x3f80;
  static_cast<std::uint16_t*>(input)[side * side - 1] = one;
  for (const std::string& variant : cpu::pool_variants()) {
    std::array<std::uint16_t, 4> output{};
    std::array<std::int64_t, 4> indices{};
    cpu::plan_pool(problem, variant)->run({input, output.data(), indices.data()});
    EXPECT_THAT(output, ::testing::ElementsAre(0, 0, 0, one));
    EXPECT_THAT(indices, ::testing::ElementsAre(0, side - 2, (side - 2) * side, side * side - 1));
  }
  munmap(input, bytes);
}

TEST(CpuPool, RefusesAnUnknownVariantAndMissingOperands) {
  PoolProblem problem = make_pool_problem(PoolOp::max, Type::fp32, {1, 3, 3, 1});
  EXPECT_THROW(cpu::plan_pool(problem, "mmx"), InputError);
  problem.indices = true;
  std::array<float, 10> memory{};
  EXPECT_THROW(cpu::plan_pool(problem)->run({memory.data(), &memory[9]}), InputError);
}

}  // namespace
}  // namespace matdyno::testing
