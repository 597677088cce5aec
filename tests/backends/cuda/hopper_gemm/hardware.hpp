#pragma once

#include <array>

#include "backends/cuda/gemm/hopper/plan.hpp"

namespace matdyno::testing {

inline constexpr cuda::hopper::Hardware h100{.sms = 132,
                                             .pairs = 66,
                                             .triples = 39,
                                             .quads = 30,
                                             .sextets = 16,
                                             .octets = 15,
                                             .l2_bytes = 50 << 20,
                                             .memory_bytes_per_s = 3.35e12};

inline constexpr cuda::hopper::Hardware h200{.sms = 132,
                                             .pairs = 66,
                                             .triples = 39,
                                             .quads = 30,
                                             .sextets = 17,
                                             .octets = 15,
                                             .l2_bytes = 60 << 20,
                                             .memory_bytes_per_s = 4.814e12};

/// About the smallest MIG slice of one.
inline constexpr cuda::hopper::Hardware h100_slice{
    .sms = 16, .pairs = 7, .quads = 0, .l2_bytes = 6 << 20, .memory_bytes_per_s = 0.4e12};

/// So few SMs that small problems take several waves and leave a tail.
inline constexpr cuda::hopper::Hardware few_sms{.sms = 9,
                                                .pairs = 4,
                                                .triples = 3,
                                                .quads = 2,
                                                .sextets = 1,
                                                .octets = 1,
                                                .l2_bytes = 1 << 16,
                                                .memory_bytes_per_s = 1e11};

inline constexpr std::array hopper_inputs{Type::bf16, Type::fp16, Type::tf32, Type::e4m3,
                                          Type::e5m2, Type::int8, Type::fp32, Type::fp64};

}  // namespace matdyno::testing
