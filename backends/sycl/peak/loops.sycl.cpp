#include "backends/sycl/peak/loop_kernel.hpp"

namespace matdyno::intel {
namespace {

/// The vector engine, as a matrix unit of one row that sums in its input type.
template <Type input>
struct FmaUnit {
  static constexpr Type type = input;
  /// fp16 reaches its double rate only with twice the lanes.
  static constexpr MatrixShape shape{1, (input == Type::fp16 ? 2 : 1) * sub_group_items, 1};
  using Sum = std::conditional_t<input == Type::fp16, sycl::half, SumOf<input>>;
  using Sums = Sum;

  template <bool is_per_lane>
  struct Factor {
    Sum value;
  };
  using A = Factor<false>;
  using B = Factor<true>;

  template <Space, bool is_per_lane>
  static void load(sycl::sub_group lanes, Factor<is_per_lane>& factor, const void* from,
                   int /*pitch*/) {
    factor.value = static_cast<const Sum*>(from)[is_per_lane ? lanes.get_local_linear_id() : 0];
  }

  static void fill(sycl::sub_group /*lanes*/, Sum& sum, int value) { sum = value; }

  static void multiply_add(sycl::sub_group /*lanes*/, A a, B b, Sum& sum) {
    sum = sycl::fma(a.value, b.value, sum);
  }

  template <Space>
  static void store(sycl::sub_group lanes, Sum sum, Sum* to) {
    to[lanes.get_local_linear_id()] = sum;
  }
};

}  // namespace

Loop fma_loop(Type type) {
  Loop loop{};
  with_constant<Type::fp64, Type::fp32, Type::fp16>(
      type, [&]<Type input> { loop = loop_of<FmaUnit<input>, 1, 2, 4, 8>(input); });
  return loop;
}

Loop matrix_loop(Type input, int columns) {
  Loop loop{};
  with_joint_matrix_unit(input, columns,
                         [&]<class Unit> { loop = loop_of<Unit, 1, 2, 4, 8>(sum_type_of(input)); });
  return loop;
}

}  // namespace matdyno::intel
