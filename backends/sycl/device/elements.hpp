#pragma once

// Elements in kernels. `core/formats.hpp` goes through fp64, which many Intel GPUs lack.

#include <sycl/sycl.hpp>

#include <cstdint>
#include <type_traits>

#include "backends/sycl/device/facts.hpp"
#include "matdyno/error.hpp"

namespace matdyno::intel {

template <Type type>
using SumOf = std::conditional_t<type == Type::fp64, double,
                                 std::conditional_t<is_integer(type), std::int32_t, float>>;

template <Type type>
using StoredOf =
    std::conditional_t<size_of(type) == 2, std::uint16_t,
                       std::conditional_t<type == Type::int8, std::int8_t, SumOf<type>>>;

template <Type type>
SumOf<type> widen(StoredOf<type> value) {
  if constexpr (type == Type::fp16) {
    return sycl::bit_cast<sycl::half>(value);
  } else if constexpr (type == Type::bf16) {
    return sycl::bit_cast<float>(std::uint32_t{value} << 16);
  } else {
    return value;
  }
}

/// Rounds to nearest even.
template <Type type>
StoredOf<type> narrow(SumOf<type> value) {
  if constexpr (type == Type::fp16) {
    return sycl::bit_cast<std::uint16_t>(sycl::half(value));
  } else if constexpr (type == Type::bf16) {
    constexpr std::uint16_t nan = 0x7FFF;
    const auto bits = sycl::bit_cast<std::uint32_t>(value);
    return sycl::isnan(value) ? nan : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
  } else {
    return value;
  }
}

/// Integers wrap.
template <class Number>
Number multiply_add(Number a, Number b, Number c) {
  if constexpr (std::is_integral_v<Number>) {
    return static_cast<std::uint32_t>(a) * b + c;
  } else {
    return sycl::fma(a, b, c);
  }
}

/// Neighbours in memory that one instruction moves.
template <class Element, int count>
struct alignas(std::min<std::size_t>(count * sizeof(Element), 16)) Run {
  Element at[count];
};

/// Calls `visit.operator()<value>()`, for the one of `values` that `value` is.
template <auto... values>
void with_constant(auto value, auto visit) {
  if (!((value == values && (visit.template operator()<values>(), true)) || ...))
    throw Unsupported("no such kernel was compiled");
}

}  // namespace matdyno::intel
