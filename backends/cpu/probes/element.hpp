#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

#include "matdyno/type.hpp"

namespace matdyno::cpu {

/// A number in a register. Unlike `Type`, this covers unsigned and 16-bit integers.
struct Element {
  std::string_view name;
  std::size_t bytes = 0;
  Type stored_as = Type::int32;  ///< `int32` stands for every integer.
  bool is_signed = true;

  [[nodiscard]] double read(const std::byte* vector, std::size_t index) const;

  /// With integers from the whole range, or fractions with full mantissas.
  void fill(std::span<std::byte> vector, std::uint64_t seed) const;
};

namespace elements {
inline constexpr Element fp64{"fp64", 8, Type::fp64};
inline constexpr Element fp32{"fp32", 4, Type::fp32};
inline constexpr Element fp16{"fp16", 2, Type::fp16};
inline constexpr Element bf16{"bf16", 2, Type::bf16};
inline constexpr Element int32{"int32", 4};
inline constexpr Element int16{"int16", 2};
inline constexpr Element int8{"int8", 1};
inline constexpr Element uint8{.name = "uint8", .bytes = 1, .is_signed = false};
}  // namespace elements

}  // namespace matdyno::cpu
