#pragma once

#include "backends/sycl/device/elements.hpp"

namespace matdyno::intel {

namespace matrix = sycl::ext::oneapi::experimental::matrix;
using Space = sycl::access::address_space;

/// All our calls of `joint_matrix`. Kernels take it as a parameter, so that tests can run them on a
/// device without a matrix unit. A sub-group has one lane for each column.
///
/// A is row-major and B is packed. Both are read as 32-bit words, with a pitch in words.
template <Type input, int columns>
class JointMatrixUnit {
  using Bfloat = sycl::ext::oneapi::bfloat16;
  using Stored =
      std::conditional_t<input == Type::fp16, sycl::half,
                         std::conditional_t<input == Type::bf16, Bfloat, StoredOf<input>>>;
  using Element = std::conditional_t<input == Type::tf32, matrix::precision::tf32, Stored>;
  static constexpr auto b_layout =
      input == Type::tf32 ? matrix::layout::row_major : matrix::layout::ext_intel_packed;

 public:
  static constexpr Type type = input;
  static constexpr MatrixShape shape = MatrixShape::of(input, columns);
  using Sum = SumOf<input>;
  using A = matrix::joint_matrix<sycl::sub_group, Element, matrix::use::a, shape.m, shape.k,
                                 matrix::layout::row_major>;
  using B =
      matrix::joint_matrix<sycl::sub_group, Element, matrix::use::b, shape.k, shape.n, b_layout>;
  using Sums =
      matrix::joint_matrix<sycl::sub_group, Sum, matrix::use::accumulator, shape.m, shape.n>;

  template <Space space>
  static void load(sycl::sub_group lanes, auto& a_or_b, const std::uint32_t* words, int pitch) {
    auto* elements = reinterpret_cast<Stored*>(const_cast<std::uint32_t*>(words));
    matrix::joint_matrix_load(lanes, a_or_b, in<space>(elements), pitch * 4 / sizeof(Stored));
  }

  static void fill(sycl::sub_group lanes, Sums& sums, Sum value) {
    matrix::joint_matrix_fill(lanes, sums, value);
  }

  static void multiply_add(sycl::sub_group lanes, const A& a, const B& b, Sums& sums) {
    matrix::joint_matrix_mad(lanes, sums, a, b, sums);
  }

  /// Row-major, and tightly packed.
  template <Space space>
  static void store(sycl::sub_group lanes, const Sums& sums, Sum* to) {
    matrix::joint_matrix_store(lanes, sums, in<space>(to), shape.n, matrix::layout::row_major);
  }

 private:
  template <Space space>
  static auto in(auto* pointer) {
    return sycl::address_space_cast<space, sycl::access::decorated::no>(pointer);
  }
};

/// Calls `visit.operator()<Unit>()`.
void with_joint_matrix_unit(Type input, int columns, auto visit) {
  using enum Type;
  with_constant<tf32, fp16, bf16, int8>(input, [&]<Type type> {
    // Only the chips with the wider unit have tf32.
    with_constant<type == tf32 ? 16 : 8, 16>(
        columns, [&]<int width> { visit.template operator()<JointMatrixUnit<type, width>>(); });
  });
}

}  // namespace matdyno::intel
