#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <numbers>
#include <random>
#include <set>

#include "backends/cuda/gemm/hopper/cost_model.hpp"
#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "backends/cuda/gemm/portable/portable_gemm.hpp"
#include "backends/cuda/gemm/ranking.hpp"
#include "ops/gemm/problem/layer.hpp"
#include "tests/backends/cuda/hopper_gemm/hardware.hpp"
#include "tests/backends/cuda/portable_gemm/exact.hpp"
#include "tests/ops/gemm/random_layer.hpp"

namespace matdyno::testing {
namespace {

namespace hopper = cuda::hopper;
using GroupRows = std::vector<std::int32_t>;

template <class T>
Bytes bytes_of(const std::vector<T>& values) {
  Bytes bytes(values.size() * sizeof(T));
  std::memcpy(bytes.data(), values.data(), bytes.size());
  return bytes;
}

/// Eighths, so that scaled sums of small integers stay exact.
std::vector<float> some_scales(std::int64_t count, std::uint64_t seed) {
  std::vector<float> scales(std::max<std::int64_t>(count, 1));
  for (std::size_t i = 0; i < scales.size(); ++i)
    scales[i] = static_cast<float>(1 + random_bits(seed, i) % 7) / 8;
  return scales;
}

/// A problem's operands, and its result as the public header defines it.
class HostLayer {
 public:
  explicit HostLayer(const GemmProblem& p)
      : p_(p),
        matrices(p, FillKind::integers),
        scale_a(some_scales(p.batch * scales_of_a(p).per_matrix, 4)),
        scale_b(some_scales(matrices_of_b(p) * scales_of_b(p).per_matrix, 5)),
        bias(filled({matrices_of_b(p), p.n, p.n, 1, 0}, p.output, {FillKind::random, 6})),
        a_(decoded(matrices.a, p.input)),
        b_(decoded(matrices.b, p.input)) {}

  struct Element {
    double value = std::nan(""), allowed = 0;  ///< NaN where nothing may be written.
  };

  [[nodiscard]] std::vector<Element> result(const GroupRows& groups) const {
    std::vector<Element> d(extent_of_d(p_).span());
    std::int64_t first = 0;
    for (std::int64_t of_b = 0; of_b < matrices_of_b(p_); ++of_b) {
      const std::int64_t of_a = p_.groups > 0 ? 0 : of_b;
      const std::int64_t end =
          p_.groups > 0 ? std::min(first + std::max(groups[of_b], 0), p_.m) : p_.m;
      for (std::int64_t row = first; row < end; ++row) {
        for (std::int64_t column = 0; column < output_columns(p_); ++column) {
          d[(of_a * p_.stride_d) + (row * p_.ldd) + column] = element(of_a, of_b, row, column);
        }
      }
      if (p_.groups > 0) first = end;
    }
    return d;
  }

 private:
  [[nodiscard]] double scale(std::int64_t of_a, std::int64_t of_b, std::int64_t row,
                             std::int64_t column, std::int64_t block) const {
    const std::int64_t blocks = ceil_div(p_.k, 128);
    if (p_.scaling == Scaling::none) return 1;
    if (p_.scaling == Scaling::tensor) return scale_a[of_a] * scale_b[of_b];
    if (p_.scaling == Scaling::row)
      return scale_a[(of_a * p_.m) + row] * scale_b[(of_b * p_.n) + column];
    return scale_a[(((of_a * blocks) + block) * p_.m) + row] *
           scale_b[(((of_b * ceil_div(p_.n, 128)) + (column / 128)) * blocks) + block];
  }

  [[nodiscard]] double before_activation(std::int64_t of_a, std::int64_t of_b, std::int64_t row,
                                         std::int64_t column) const {
    const std::int64_t a_step = a_is_k_major(p_.layout) ? 1 : p_.lda;
    const std::int64_t b_step = b_is_k_major(p_.layout) ? 1 : p_.ldb;
    const double* x = &a_[(of_a * p_.stride_a) + (row * (a_is_k_major(p_.layout) ? p_.lda : 1))];
    const double* y = &b_[(of_b * p_.stride_b) + (column * (b_is_k_major(p_.layout) ? p_.ldb : 1))];
    double total = 0;
    for (std::int64_t first = 0; first < p_.k; first += 128) {
      double sum = 0;
      for (std::int64_t k = first, end = std::min(first + 128, p_.k); k < end; ++k)
        sum += x[k * a_step] * y[k * b_step];
      total += sum * scale(of_a, of_b, row, column, first / 128);
    }
    return (p_.alpha * total) +
           (p_.beta * load_element(matrices.c.data(), p_.output,
                                   (of_a * p_.stride_c) + (row * p_.ldc) + column)) +
           (p_.bias ? load_element(bias.data(), p_.output, (of_b * p_.n) + column) : 0);
  }

  [[nodiscard]] Element element(std::int64_t of_a, std::int64_t of_b, std::int64_t row,
                                std::int64_t column) const {
    const double x = before_activation(of_a, of_b, row, column);
    const double allowed = 4 * unit_roundoff(p_.output) * (std::abs(x) + 4);
    const double silu = x / (1 + std::exp(-x));
    switch (p_.activation) {
      case Activation::none:
        return {x, allowed};
      case Activation::relu:
        return {std::max(x, 0.0), allowed};
      case Activation::gelu:
        return {
            x / 2 * (1 + std::tanh(std::sqrt(2 / std::numbers::pi) * (x + (0.044715 * x * x * x)))),
            allowed};
      case Activation::silu:
        return {silu, allowed};
      default:
        const double up = before_activation(of_a, of_b, row, column + (p_.n / 2));
        return {silu * up, allowed * (std::abs(up) + 4)};
    }
  }

  GemmProblem p_;

 public:
  HostOperands matrices;
  std::vector<float> scale_a, scale_b;
  Bytes bias;

 private:
  std::vector<double> a_, b_;
};

/// Sizes that add up to m, to less, and to more with a negative one among them.
std::vector<GroupRows> deals_of(const GemmProblem& p) {
  if (p.groups == 0) return {{0}};
  std::vector<GroupRows> deals(3, GroupRows(p.groups));
  for (std::int64_t row = 0; row < p.m; ++row) {
    const auto bits = random_bits(p.k, row);
    ++deals[0][(bits % p.groups) & (bits >> 32U)];
    deals[1][(bits % p.groups) / 2 * 2] += bits % 5 != 0 ? 1 : 0;
    deals[2][bits % p.groups] += 2;
  }
  if (p.groups > 1) deals[2][0] = -7;
  return deals;
}

/// The other families and, on Hopper, a seeded pick for each tile and way to divide the work.
Kernels assorted_kernels(const GemmProblem& p) {
  Kernels kernels;
  for (const cuda::RankedPlan& ranked :
       cuda::rank_variants(p, cuda::current_gpu(), hopper::current_hardware(), 1))
    kernels.push_back(cuda::make_native(p, ranked));
  if (!hopper::current_hardware()) return kernels;
  std::vector<hopper::Plan> plans = hopper::rank_plans(p, few_sms);
  // So few SMs have no room for many parts or splits.
  std::ranges::copy_if(
      hopper::rank_plans(p, hopper::current_hardware().value()), std::back_inserter(plans),
      [](const hopper::Plan& plan) { return plan.variant.parts > 1 || plan.variant.splits > 1; });
  std::ranges::shuffle(plans, std::mt19937(p.k));
  std::set<std::tuple<int, int, bool, bool, bool, bool, bool>> seen;
  for (const hopper::Plan& plan : plans) {
    const hopper::Variant& v = plan.variant;
    if (seen.emplace(v.tile.rows, v.tile.cols, v.swapped, v.shared_tail, v.cluster_rows > 1,
                     v.parts > 1, v.splits > 1)
            .second) {
      kernels.push_back(hopper::make_gemm(p, plan));
    }
  }
  return kernels;
}

void expect_right(const GemmProblem& p) {
  validate(p);
  const HostLayer host(p);
  const Bytes blank(extent_of_d(p).span() * size_of(p.output), poison);
  const DeviceArray a(host.matrices.a), b(host.matrices.b), c(host.matrices.c), d(blank);
  const DeviceArray scale_a(bytes_of(host.scale_a)), scale_b(bytes_of(host.scale_b)),
      bias(host.bias);
  const Kernels kernels = assorted_kernels(p);
  std::vector<DeviceArray> workspaces;
  for (const auto& gemm : kernels) workspaces.emplace_back(Bytes(gemm->workspace_bytes()));

  for (const GroupRows& deal : deals_of(p)) {
    const DeviceArray groups(bytes_of(deal));
    const auto expected = host.result(deal);
    Bytes judged;
    for (std::size_t i = 0; i < kernels.size(); ++i) {
      d.write(blank);
      kernels[i]->launch(
          {a.data(), b.data(), c.data(), d.data(), static_cast<const float*>(scale_a.data()),
           static_cast<const float*>(scale_b.data()), bias.data(),
           static_cast<const std::int32_t*>(groups.data())},
          workspaces[i].data(), nullptr);
      Bytes written = d.read();
      // Most kernels give the same bits, and judging takes longer than running.
      if (written == judged) continue;
      judged = std::move(written);
      const std::vector<double> got = decoded(judged, p.output);
      const auto [value, element] =
          std::ranges::mismatch(got, expected, [](double x, const HostLayer::Element& y) {
            return std::isnan(y.value) ? std::isnan(x) : std::abs(x - y.value) <= y.allowed;
          });
      const auto at = value - got.begin();
      EXPECT_TRUE(value == got.end())
          << kernels[i]->variant() << ": " << name_of(p.input) << " to " << name_of(p.output) << " "
          << p.m << "x" << p.n << "x" << p.k << " " << name_of(p.layout) << ", scale "
          << name_of(p.scaling) << ", " << name_of(p.activation) << ", " << p.groups
          << " groups: D[" << at / p.ldd << "," << at % p.ldd << "] is " << *value << " and not "
          << element->value;
    }
  }
}

class LayerGemm : public ::testing::TestWithParam<int> {
 protected:
  void SetUp() override {
    int count = 0;
    if (cudaGetDeviceCount(&count) != cudaSuccess || count == 0) GTEST_SKIP() << "no NVIDIA GPU";
  }
};

TEST_P(LayerGemm, EveryKindOfKernelSolvesRandomLayers) {
  constexpr int problems = 16;
  for (int seed = GetParam() * problems; seed < (GetParam() + 1) * problems; ++seed) {
    SCOPED_TRACE(seed);
    expect_right(random_layer(seed, 330));
  }
}

// These take the short way out, and hand tile after tile to the warp that stores.
TEST_P(LayerGemm, CommonLayersOverSeveralWaves) {
  struct Kind {
    Type input;
    Scaling scaling;
    Activation activation;
    bool is_fast = false;
  };
  constexpr std::array<Kind, 10> kinds{{{Type::bf16, Scaling::none, Activation::gelu},
                                        {Type::bf16, Scaling::none, Activation::none},
                                        {Type::fp16, Scaling::none, Activation::relu},
                                        {Type::fp16, Scaling::none, Activation::silu},
                                        {Type::e4m3, Scaling::block, Activation::none},
                                        {Type::e4m3, Scaling::block, Activation::swiglu},
                                        {Type::e4m3, Scaling::tensor, Activation::none},
                                        {Type::e4m3, Scaling::row, Activation::none},
                                        {Type::e4m3, Scaling::row, Activation::none, true},
                                        {Type::e5m2, Scaling::row, Activation::none}}};
  const Kind kind = kinds.at(GetParam() / 2);
  const bool grouped = GetParam() % 2 == 1;
  GemmProblem p =
      make_gemm_problem(kind.input, 650, 1280, (grouped ? 128 : 1056) / size_of(kind.input));
  p.scaling = kind.scaling;
  p.activation = kind.activation;
  p.bias = !is_fp8(p.input) || grouped;
  p.fast_accumulation = kind.is_fast;
  p.ldc = p.ldd = output_columns(p);
  p.groups = grouped ? 3 : 0;
  p.stride_b = p.n * p.k;
  expect_right(p);
}

// Each deal leaves another number of tiles in the last wave.
TEST_P(LayerGemm, DeepGroupsShareTheirLastWave) {
  const int seed = GetParam();
  const Type input = seed % 2 == 0 ? Type::bf16 : Type::e4m3;
  GemmProblem p = make_gemm_problem(input, 150 + (9 * seed), 384, 6400 / size_of(input));
  p.scaling = input == Type::bf16 ? Scaling::none : seed % 4 == 1 ? Scaling::block : Scaling::row;
  p.bias = seed % 3 == 0;
  p.groups = 2 + (seed % 5);
  p.stride_b = p.n * p.k;
  expect_right(p);
}

// The plain kernels take these, in every orientation and with every division of k.
TEST_P(LayerGemm, ScalesAlone) {
  const int seed = GetParam();
  GemmProblem p = padded(make_gemm_problem(Type::e4m3, 9 + (23 * seed), 400 - (17 * seed), 1040,
                                           all_layouts.at(seed % 4), 2),
                         16);
  p.scaling = seed % 5 == 4 ? Scaling::tensor : Scaling::row;
  p.fast_accumulation = seed % 3 == 0;
  expect_right(p);
}

// Lanes of the second kernel share so many splits.
TEST_P(LayerGemm, DeepLayers) {
  for (int seed = 1000 + (4 * GetParam()); seed < 1004 + (4 * GetParam()); ++seed) {
    SCOPED_TRACE(seed);
    expect_right(random_layer(seed, 40, 6144));
  }
}

INSTANTIATE_TEST_SUITE_P(Seeds, LayerGemm, ::testing::Range(0, 20));

}  // namespace
}  // namespace matdyno::testing
