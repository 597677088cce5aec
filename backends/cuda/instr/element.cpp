#include "backends/cuda/instr/element.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <string>

#include "core/formats.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

constexpr std::array<Element, 16> elements{{
    {"fp64", "f64", 64, 11, 52},
    {"fp32", "f32", 32, 8, 23},
    {"tf32", "tf32", 32, 8, 10},
    {"fp16", "f16", 16, 5, 10},
    {"bf16", "bf16", 16, 8, 7},
    {"e4m3", "e4m3", 8, 4, 3},
    {"e5m2", "e5m2", 8, 5, 2},
    {"e3m2", "e3m2", 6, 3, 2},
    {"e2m3", "e2m3", 6, 2, 3},
    {"e2m1", "e2m1", 4, 2, 1},
    {"int32", "s32", 32},
    {"int8", "s8", 8},
    {"uint8", "u8", 8, 0, 0, false},
    {"int4", "s4", 4},
    {"uint4", "u4", 4, 0, 0, false},
    {"b1", "b1", 1, 0, 0, false},
}};

FloatFormat format_of(const Element& type) {
  return {type.exponent_bits, type.fraction_bits, type.exponent_bits > 4};
}

int unused_bits(const Element& type) {
  return type.bits - 1 - type.exponent_bits - type.fraction_bits;
}

}  // namespace

std::uint64_t Element::encode(double value) const {
  if (bits == 64) return std::bit_cast<std::uint64_t>(value);
  if (is_integer()) return static_cast<std::uint64_t>(std::llrint(value)) & ((1ULL << bits) - 1);
  return matdyno::encode(format_of(*this), value) << unused_bits(*this);
}

double Element::decode(std::uint64_t code) const {
  if (bits == 64) return std::bit_cast<double>(code);
  if (fraction_bits == 23) return std::bit_cast<float>(static_cast<std::uint32_t>(code));
  if (!is_integer()) return matdyno::decode(format_of(*this), code >> unused_bits(*this));
  const bool negative = is_signed && code >> (bits - 1) != 0;
  return static_cast<double>(code) - (negative ? power_of_two(bits) : 0);
}

Element element_named(std::string_view name) {
  const auto* found = std::ranges::find(elements, name, &Element::name);
  if (found == elements.end()) throw InputError("unknown element type " + std::string(name));
  return *found;
}

}  // namespace matdyno::cuda
