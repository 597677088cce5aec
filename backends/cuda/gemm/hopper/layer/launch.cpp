#include "backends/cuda/gemm/hopper/layer/launch.hpp"

#include <array>
#include <utility>

#include "backends/cuda/gemm/hopper/layer/kernels.hpp"
#include "backends/cuda/gemm/hopper/layer/plan.hpp"

namespace matdyno::cuda::hopper {
namespace {

template <std::size_t... Index>
constexpr auto list_finders(std::index_sequence<Index...> /*maths*/) {
  return std::array{&find_layer_kernel<static_cast<Math>(Index)>...};
}

}  // namespace

const void* layer_kernel(Math math, Tile tile, bool is_short) {
  constexpr auto finders =
      list_finders(std::make_index_sequence<static_cast<std::size_t>(Math::int8_promoted) + 1>());
  return finders.at(static_cast<std::size_t>(math))(tile, is_short);
}

void add_layer(LayerParams& params, const GemmProblem& problem, const Plan& plan,
               const GroupCut& cut, const GemmOperands& operands, std::byte* workspace,
               cudaStream_t stream) {
  const Variant& variant = plan.variant;
  if (plan.has_tensor_factor) {
    for (const int side : {0, 1})
      params.tensor_scales[side] = std::exchange(params.scales[side], {}).data;
  }
  params.room = room_of(problem, plan, plan.tuning.stages);
  params.skips_idle_rows = plan.skips_idle_rows;
  params.bias_of_rows = variant.swapped;
  params.activation = problem.activation;
  params.sigmoid = sigmoid_of<float>(problem.activation);
  params.activates_quickly =
      params.is_staged() && size_of(problem.output) == 2 && is_smooth(problem.activation);
  params.alpha = static_cast<float>(problem.alpha);
  params.output.alpha = scale_bits(1, problem.output);
  params.bias = problem.bias ? operands.bias : nullptr;
  params.n = static_cast<int>(problem.n);
  if (problem.groups == 0) return;

  auto* const header = reinterpret_cast<GroupHeader*>(workspace + plan.list_offset);
  params.groups = {.header = header, .list = reinterpret_cast<GroupWork*>(header + 1)};
  list_group_tiles(operands.group_rows, cut, params.groups, stream);
}

}  // namespace matdyno::cuda::hopper
