#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <random>
#include <utility>

#include "base/integer.hpp"
#include "matdyno/gemm_problem.hpp"

namespace matdyno::testing {

/// A valid problem that is not plain, with m, n and k up to about `largest`.
inline GemmProblem random_layer(std::uint64_t seed, std::int64_t largest,
                                std::int64_t further_k = 0) {
  std::mt19937_64 random(seed);
  const auto below = [&](std::int64_t end) { return static_cast<std::int64_t>(random() % end); };
  const auto pick = [&]<class T>(std::initializer_list<T> list) {
    return list.begin()[below(list.size())];
  };
  const Type input = pick({Type::e4m3, Type::e4m3, Type::e4m3, Type::bf16, Type::bf16, Type::fp16,
                           Type::e5m2, Type::int8, Type::tf32, Type::fp32, Type::fp64});
  const Activation activation =
      pick({Activation::none, Activation::none, Activation::relu, Activation::gelu,
            Activation::silu, Activation::swiglu, Activation::swiglu});
  const std::int64_t groups = pick({0, 0, 0, 1, 3, 12});
  const Layout layout =
      groups > 0 ? pick({Layout::tn, Layout::tn, Layout::nn})
                 : pick({Layout::tn, Layout::tn, Layout::tn, Layout::nn, Layout::tt, Layout::nt});
  const std::int64_t unit = pick({1, 16, 16, 128});
  const std::int64_t m = 1 + below(pick({largest / 10, largest, largest}));
  const std::int64_t n =
      round_up(1 + below(largest),
               activation == Activation::swiglu ? std::max<std::int64_t>(unit, 2) : unit);
  const std::int64_t k = round_up(further_k + 1 + below(pick({largest, 4 * largest})), unit);

  GemmProblem p = make_gemm_problem(input, m, n, k, layout, groups > 0 ? 1 : pick({1, 1, 2}));
  p.activation = activation;
  p.groups = groups;
  p.ldd = output_columns(p);
  p.stride_d = m * p.ldd;
  if (size_of(input) == 1) {
    p.scaling = pick({Scaling::tensor, Scaling::row, Scaling::block, Scaling::block});
    p.output = pick({Type::bf16, Type::bf16, Type::fp16, Type::fp32});
    p.fast_accumulation = is_fp8(input) && p.scaling != Scaling::block && below(2) == 0;
  } else if (size_of(input) == 2 && below(4) == 0) {
    p.output = Type::fp32;
  }
  p.bias = below(2) == 0 || is_plain(p);
  p.alpha = pick({1.0, 1.0, -0.5});
  p.beta = activation == Activation::swiglu ? 0 : pick({0.0, 0.0, 2.0});
  return p;
}

}  // namespace matdyno::testing
