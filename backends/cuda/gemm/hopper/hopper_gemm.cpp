#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "backends/cuda/gemm/attribute.hpp"
#include "backends/cuda/gemm/hopper/kernels.hpp"
#include "backends/cuda/gemm/hopper/layer/kernels.hpp"
#include "backends/cuda/gemm/hopper/layer/launch.hpp"
#include "backends/cuda/gemm/hopper/layer/plan.hpp"
#include "backends/cuda/gemm/hopper/layer/tile.hpp"
#include "backends/cuda/gemm/hopper/params.hpp"
#include "backends/cuda/gemm/hopper/tensor_map.hpp"
#include "backends/cuda/gemm/repack.hpp"
#include "backends/gpu/cuda_launch.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// In the order of `Math`.
constexpr auto finders = std::to_array<const void* (*)(Tile, bool)>(
    {&find_kernel<Math::bf16>, &find_kernel<Math::fp16>, &find_kernel<Math::fp16_narrow>,
     &find_kernel<Math::tf32>, &find_kernel<Math::e4m3>, &find_kernel<Math::e4m3_promoted>,
     &find_kernel<Math::e5m2>, &find_kernel<Math::e5m2_promoted>, &find_kernel<Math::int8>, nullptr,
     &find_kernel<Math::fp32>, &find_kernel<Math::fp64>});

Squares squares_to_turn(const Plan& plan) {
  const Tile tile = plan.variant.tile;
  const bool by_fma = tile.form == Form::fma;
  const bool rows = by_fma && plan.row_operand.loaded().k_major;
  const bool cols = by_fma ? plan.col_operand.loaded().k_major : plan.variant.turns_cols;
  if (!rows && !cols) return {};
  const int side = depth_of(plan.math);
  return {rows ? 0 : tile.rows / side, (tile.rows + (cols ? tile.cols : 0)) / side};
}

const void* load_kernel(Math math, Tile tile, bool is_layer = false, bool is_short = false) {
  const void* kernel = is_layer ? layer_kernel(math, tile, is_short)
                                : finders.at(static_cast<std::size_t>(math))(tile, is_short);
  return gpu::allow_shared_bytes(kernel, max_shared_bytes);
}

class HopperGemm final : public StandbyGemm {
 public:
  HopperGemm(const GemmProblem& problem, const Plan& plan)
      : problem_(problem),
        product_(product_of(problem, plan.variant)),
        plan_(plan),
        openings_(openings_of(plan.schedule, plan.variant.parts)),
        group_cut_(problem.groups > 0 ? cut_groups(problem, plan) : GroupCut{}),
        kernel_(load_kernel(plan.math, plan.variant.tile, plan.is_layer)),
        short_kernel_(plan.takes_short_kernel
                          ? load_kernel(plan.math, plan.variant.tile, plan.is_layer, true)
                          : kernel_) {
    if (problem.groups > 0) load_group_kernel();
    if (plan.variant.splits > 1)
      load_reduce_kernel(sum_type_of(plan.math), gpu::layer_of(problem, {}).exists);
  }

  [[nodiscard]] std::string variant() const override { return plan_.variant.name(); }

  [[nodiscard]] std::size_t workspace_bytes() const override { return plan_.workspace_bytes; }

  void launch_if(const std::uint32_t* wanted, const GemmOperands& operands, void* workspace,
                 cudaStream_t stream) const override {
    auto* const scratch = static_cast<std::byte*>(workspace);
    const Output output = output_of(problem_, operands);
    const int splits = plan_.variant.splits;
    if (splits == 1) return multiply(operands, output, {scratch, stream, wanted});

    const Type sum_type = sum_type_of(plan_.math);
    const Output sums{
        .d = scratch + plan_.sums_offset,
        .d_strides = {.row = plan_.partials.line_stride, .layer = plan_.partials.layer_stride},
        .c_strides = {},
        .rows = output.rows,
        .cols = static_cast<int>(plan_.partials.line_stride),
        .type = sum_type,
        .alpha = scale_bits(1, sum_type)};
    multiply(operands, sums, {scratch, stream, wanted});
    reduce({sums.d, sum_type, sums.d_strides, splits, static_cast<int>(problem_.batch), wanted},
           gpu::layer_of(problem_, operands), output, stream);
  }

 private:
  struct Call {
    std::byte* scratch;
    cudaStream_t stream;
    const std::uint32_t* wanted;
  };

  /// How an operand is fetched: a tile takes `tile_extent` lines of each of its `parts`, in boxes
  /// of `lines`.
  struct Cut {
    int parts, tile_extent, lines;
    bool is_grouped = false;
  };

  static Cut cut_of(const Operand& operand, int parts, int extent, int sharers) {
    const Matrix& matrix = operand.loaded();
    return {parts, extent / parts,
            (matrix.k_major ? extent / parts : line_bytes / matrix.element_bytes) / sharers};
  }

  /// Repacks the operand if need be, and describes the slice that each of its sharers fetches.
  Input prepare(const Operand& operand, const void* data, Cut cut, const Call& call) const {
    if (operand.repacked) {
      std::byte* const copy = call.scratch + operand.offset;
      repack(data, operand.given, copy, *operand.repacked, call.stream,
             {.word = call.wanted, .starts_early = true});
      data = copy;
    }
    const Matrix& matrix = operand.loaded();
    const bool swizzled = matrix.k_major || plan_.math != Math::fp32;
    const int side = line_bytes / matrix.element_bytes;
    // Only under a swizzle do short lines keep their distance.
    const int step = matrix.k_major ? 1 : swizzled ? vector_bytes / matrix.element_bytes : side;
    const int extent = static_cast<int>(matrix.k_major ? matrix.outer : matrix.inner) / cut.parts;
    const Box whole{side, cut.lines, swizzled ? line_bytes : 0};
    // The last box of a tile that takes so much of the operand.
    const auto last_box_of = [&](int taken) {
      Box box = whole;
      int& length = matrix.k_major ? box.outer : box.inner;
      if (taken % length != 0) length = static_cast<int>(round_up(taken % length, step));
      return box;
    };
    std::array boxes{whole, last_box_of(extent % cut.tile_extent), last_box_of(cut.tile_extent)};
    for (int halvings = 1; cut.is_grouped && halvings < box_cuts; ++halvings)
      boxes.at(halvings).outer = group_box_lines(cut.lines, halvings);
    Input input{.extent = extent,
                .tile_extent = cut.tile_extent,
                .slice_lines = cut.lines,
                .panel_step = step,
                .prefetch_depth = operand.prefetch_depth,
                .prefetch_spacing = operand.prefetch_spacing,
                .k_major = matrix.k_major,
                .batched = matrix.layers > 1,
                .streamed = operand.streamed};
    for (int i = 0; i < box_cuts; ++i) {
      const bool is_new = i == 0 || boxes.at(i) != whole;
      input.maps[i] = is_new ? make_tensor_map(data, matrix, boxes.at(i), plan_.math == Math::tf32)
                             : input.maps[0];
    }
    return input;
  }

  void multiply(const GemmOperands& operands, const Output& output, const Call& call) const {
    const auto [scratch, stream, wanted] = call;
    const Variant& variant = plan_.variant;
    const Tile tile = variant.tile;
    Cut rows = cut_of(plan_.row_operand, 1, variant.rows(), variant.cluster_cols);
    rows.is_grouped = product_.groups > 0;
    const Cut cols = cut_of(plan_.col_operand, product_.activation == Activation::swiglu ? 2 : 1,
                            tile.cols, variant.cluster_rows);
    // A plain product's kernel takes only the front of it.
    LayerParams params;
    params.inputs[0] =
        prepare(plan_.row_operand, variant.swapped ? operands.b : operands.a, rows, call);
    params.inputs[1] =
        prepare(plan_.col_operand, variant.swapped ? operands.a : operands.b, cols, call);
    params.schedule = plan_.schedule;
    std::ranges::copy(openings_, params.openings);
    params.tuning = plan_.tuning;
    params.rallies = plan_.rallies;
    params.rally_arrivals = reinterpret_cast<std::uint32_t*>(scratch + plan_.rally_offset);
    params.to_turn = squares_to_turn(plan_);
    params.wanted = wanted;
    params.k = static_cast<int>(product_.k);
    params.exchange = {scratch + plan_.sums_offset, reinterpret_cast<std::uint32_t*>(scratch)};
    set_output(params, variant.swapped ? transposed(output) : output,
               product_.batch * variant.splits, tile, plan_.stages_transposed);
    params.takes_short_way = params.is_staged() && plan_.takes_short_way;
    const bool plain = !plan_.is_layer;
    params.scales[variant.swapped ? 1 : 0] = scales_of_a(product_, operands);
    params.scales[variant.swapped ? 0 : 1] = scales_of_b(product_, operands);
    if (!plain) add_layer(params, product_, plan_, group_cut_, operands, scratch, stream);

    const dim3 cluster(variant.cluster_rows, variant.cluster_cols, variant.parts);
    const gpu::CudaLaunch launch{
        .grid = dim3(plan_.schedule.workers * cluster.x, cluster.y, cluster.z),
        .threads = dim3(plain ? tile.threads() : layer_threads(plan_.math, tile)),
        .shared_bytes = plan_.shared_bytes,
        .cluster = cluster,
        .starts_early = true};
    launch.run(params.takes_short_way ? short_kernel_ : kernel_, stream, params);
  }

  GemmProblem problem_;
  GemmProblem product_;  ///< What `multiply` solves.
  Plan plan_;
  std::vector<Opening> openings_;
  GroupCut group_cut_;
  const void* kernel_;
  const void* short_kernel_;  ///< The same, unless the plan has another.
};

}  // namespace

std::optional<Hardware> current_hardware() {
  if (current_attribute(cudaDevAttrComputeCapabilityMajor) != 9) return std::nullopt;

  const Tile tile{128, 256};
  const auto clusters_of = [&](unsigned size) {
    const gpu::CudaLaunch launch{.grid = size,
                                 .threads = dim3(tile.threads()),
                                 .shared_bytes = max_shared_bytes,
                                 .cluster = size,
                                 .starts_early = true};
    return launch.resident_clusters(load_kernel(Math::bf16, tile));
  };
  return Hardware{.sms = current_attribute(cudaDevAttrMultiProcessorCount),
                  .pairs = clusters_of(2),
                  .triples = clusters_of(3),
                  .quads = clusters_of(4),
                  .sextets = clusters_of(6),
                  .octets = clusters_of(8),
                  .l2_bytes = static_cast<double>(current_attribute(cudaDevAttrL2CacheSize)),
                  .memory_bytes_per_s = peak_memory_bytes_per_s()};
}

bool accepts(const Plan& plan, const GemmOperands& operands) {
  const bool swapped = plan.variant.swapped;
  if (plan.needs_aligned_output && !(is_aligned(operands.c) && is_aligned(operands.d)))
    return false;
  return (plan.row_operand.repacked || is_aligned(swapped ? operands.b : operands.a)) &&
         (plan.col_operand.repacked || is_aligned(swapped ? operands.a : operands.b));
}

bool accepts(const GemvPlan& /*plan*/, const GemmOperands& operands) {
  return is_aligned(operands.a) && is_aligned(operands.b);
}

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const Plan& plan) {
  return std::make_unique<HopperGemm>(problem, plan);
}

}  // namespace matdyno::cuda::hopper
