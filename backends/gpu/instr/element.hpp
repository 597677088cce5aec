#pragma once

#include <cstdint>
#include <string_view>

namespace matdyno::gpu {

/// An operand's element type. Instructions take more of them than `Type` has.
struct Element {
  std::string_view name;  ///< As results files spell it.
  int bits = 0;           ///< In memory: 32 for tf32.
  int exponent_bits = 0;  ///< 0 for an integer.
  int fraction_bits = 0;
  bool is_signed = true;
  /// CDNA 3's fp8: the exponent's bias is one higher, and the code of -0 is the only NaN.
  bool is_fnuz = false;

  [[nodiscard]] bool is_integer() const { return exponent_bits == 0; }

  /// The bits of the nearest value, ties to even. `value` must be below the type's largest.
  [[nodiscard]] std::uint64_t encode(double value) const;

  [[nodiscard]] double decode(std::uint64_t code) const;
};

/// Throws `InputError` for an unknown name.
Element element_named(std::string_view name);

}  // namespace matdyno::gpu
