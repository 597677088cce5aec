#pragma once

#include <cstdint>
#include <string_view>

namespace matdyno {

/// Element types. `tf32` is stored as binary32; `int32` serves only for sums and outputs.
enum class Type : std::uint8_t { fp64, fp32, tf32, fp16, bf16, e4m3, e5m2, int8, int32 };

constexpr int size_of(Type type) {
  switch (type) {
    case Type::fp64:
      return 8;
    case Type::fp32:
    case Type::tf32:
    case Type::int32:
      return 4;
    case Type::fp16:
    case Type::bf16:
      return 2;
    default:
      return 1;
  }
}

constexpr bool is_integer(Type type) { return type == Type::int8 || type == Type::int32; }
constexpr bool is_fp8(Type type) { return type == Type::e4m3 || type == Type::e5m2; }

/// The spelling that results files use.
std::string_view name_of(Type type);

/// Takes any letter case and the usual aliases. Throws `InputError` for an unknown name.
Type parse_type(std::string_view text);

}  // namespace matdyno
