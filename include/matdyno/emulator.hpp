#pragma once

#include <cstdint>
#include <span>

#include "matdyno/arithmetic_model.hpp"

// Matrix products with the bits that a matrix unit gives, on any CPU. Link `matdyno_emulator`.
// Everything here throws `InputError` for a wrong model or sizes that do not fit together.

namespace matdyno::numerics {

/// Rounds once, as the hardware's conversion to `type` does: to nearest, with ties away from zero
/// for tf32 and to even otherwise. fp8 saturates, but an infinity stays one in e5m2.
float convert(double value, Type type);

/// The same, with another rounding.
float convert(double value, Type type, Rounding rounding);

/// a·b + c in plain scalar code: the specification. The operands go through `convert` first.
float dot(const Model& model, std::span<const float> a, std::span<const float> b, float c);

std::int32_t dot(const Model& model, std::span<const std::int8_t> a, std::span<const std::int8_t> b,
                 std::int32_t c);

/// D = A·B + C with tight row-major matrices: A is m×k, B is k×n, C and D are m×n.
template <class Input, class Sum>
struct Product {
  std::int64_t m = 0, n = 0, k = 0;
  std::span<const Input> a;
  std::span<const Input> b;
  std::span<const Sum> c;  ///< Empty for zeros. It may be `d`.
  std::span<Sum> d;
};

using FloatProduct = Product<float, float>;
using IntegerProduct = Product<std::int8_t, std::int32_t>;

/// Gives each element of D the bits of `dot`, with SIMD, on `threads` threads (0: every CPU that
/// the process may use). It takes about 20 MB beside the matrices, whatever their size.
void emulate(const Model& model, const FloatProduct& product, int threads = 0);

void emulate(const Model& model, const IntegerProduct& product, int threads = 0);

}  // namespace matdyno::numerics
