#include "backends/cuda/gemm/split/fp64/residue_gemm.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "backends/cuda/gemm/hopper/tensor_map.hpp"
#include "backends/cuda/gemm/split/fp64/kernels.hpp"
#include "backends/cuda/gemm/standby.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda::split::fp64 {
namespace {

constexpr auto name = "split-int8-residues";

Lines lines_of(const void* data, const Matrix& matrix, Line* surveys) {
  const std::int64_t count = matrix.k_major ? matrix.outer : matrix.inner;
  return {.data = static_cast<const double*>(data),
          .k_stride = matrix.k_major ? 1 : matrix.line_stride,
          .line_stride = matrix.k_major ? matrix.line_stride : 1,
          .entry_stride = matrix.layer_stride,
          .surveys = surveys,
          .surveys_per_entry = matrix.layers > 1 ? count : 0,
          .k = static_cast<int>(matrix.k_major ? matrix.inner : matrix.outer),
          .count = static_cast<int>(count),
          .entries = static_cast<int>(matrix.layers)};
}

Lines part_of(Lines lines, Range entries, Range range) {
  lines.data = lines.start(entries.first, range.first);
  lines.surveys = &lines.survey(entries.first, range.first);
  lines.count = range.count;
  lines.entries = entries.count;
  return lines;
}

hopper::Input input_of(const std::byte* planes, const hopper::Operand& operand, int tile_extent,
                       int sharers) {
  const int lines = tile_extent / sharers;
  return {.maps = {hopper::make_tensor_map(planes, operand.given, {k_granule, lines}, false)},
          .extent = static_cast<int>(operand.given.outer),
          .tile_extent = tile_extent,
          .slice_lines = lines,
          .batched = true};
}

class ResidueGemm final : public Gemm {
 public:
  ResidueGemm(const GemmProblem& problem, const hopper::Hardware& hardware, const Plan& plan)
      : problem_(problem),
        plan_(plan),
        sms_(hardware.sms),
        guard_(static_cast<int>(problem.k), plan.most_moduli, problem.alpha),
        native_(plan_standby_gemm(problem)) {
    for (const Block& block : blocks_of(problem, plan)) {
      const auto products =
          hopper::make_plan(products_of(block, static_cast<int>(problem.k), plan.most_moduli),
                            product_variant, hardware);
      if (!products) throw Unsupported("the int8 kernel cannot run on this device");
      steps_.push_back({block, *products});
    }
    load_survey_kernels();
    load_plane_kernels();
    load_product_kernels();
    load_rebuild_kernel();
  }

  [[nodiscard]] std::string variant() const override { return name; }

  /// The native kernel has the planes' place, which is free when it runs, and a little before it.
  [[nodiscard]] std::size_t workspace_bytes() const override {
    return std::max(plan_.workspace_bytes + StandbyGemm::kept_bytes,
                    plan_.a_offset + native_->workspace_bytes());
  }

  void launch(const GemmOperands& operands, void* workspace, cudaStream_t stream) const override {
    auto* const room = static_cast<std::byte*>(workspace);
    const Queue queue{stream, static_cast<Evidence*>(workspace),
                      reinterpret_cast<std::uint32_t*>(room + sizeof(Evidence)), sms_};
    auto* const surveys = reinterpret_cast<Line*>(room + plan_.surveys_offset);
    const Lines a = lines_of(operands.a, matrix_a(problem_), surveys);
    const Lines b =
        lines_of(operands.b, matrix_b(problem_), surveys + (problem_.m * problem_.batch));

    std::byte* const planes = room + StandbyGemm::kept_bytes;

    survey(a, b, guard_, queue);
    for (const Step& step : steps_) multiply(Planes::levels, step, a, b, planes, queue);
    judge_levels(guard_, queue);
    for (const Step& step : steps_) {
      multiply(Planes::residues, step, a, b, planes, queue);
      rebuild(planes + plan_.residues_offset, destination_of(step.block, a, b, operands), queue);
    }
    native_->launch_if(&queue.evidence->needs_native, operands, room + plan_.a_offset, stream);
  }

  [[nodiscard]] std::string last_way(const void* workspace, cudaStream_t stream) const override {
    Evidence evidence;
    require_success(
        cudaMemcpyAsync(&evidence, workspace, sizeof(evidence), cudaMemcpyDeviceToHost, stream),
        "read the guard's verdict");
    require_success(cudaStreamSynchronize(stream), "read the guard's verdict");
    return evidence.count == 0 ? "native" : "int8x" + std::to_string(evidence.count);
  }

 private:
  struct Step {
    Block block;
    hopper::Plan products;
  };

  void multiply(Planes kind, const Step& step, const Lines& a, const Lines& b, std::byte* room,
                const Queue& queue) const {
    const Block& block = step.block;
    std::byte* const a_planes = room + plan_.a_offset;
    std::byte* const b_planes = room + plan_.b_offset;
    if (block.rows.first == 0)
      write_planes(kind, part_of(b, block.entries, block.cols), b_planes, queue);
    write_planes(kind, part_of(a, block.entries, block.rows), a_planes, queue);

    const hopper::Plan& products = step.products;
    const hopper::Variant& variant = product_variant;
    hopper::Params params;
    params.inputs[0] =
        input_of(a_planes, products.row_operand, variant.tile.rows, variant.cluster_cols);
    params.inputs[1] =
        input_of(b_planes, products.col_operand, variant.tile.cols, variant.cluster_rows);
    params.schedule = products.schedule;
    params.tuning = products.tuning;
    params.output.d = room + plan_.residues_offset;
    params.output.rows = params.inputs[0].extent;
    params.output.cols = params.inputs[1].extent;
    multiply_planes(kind, params, block.entries.count, queue);
  }

  [[nodiscard]] Destination destination_of(const Block& block, const Lines& a, const Lines& b,
                                           const GemmOperands& operands) const {
    const hopper::Strides c{.row = problem_.ldc, .layer = problem_.stride_c};
    const hopper::Strides d{.row = problem_.ldd, .layer = problem_.stride_d};
    const auto corner = [&](const hopper::Strides& strides) {
      return strides.at(block.entries.first, block.rows.first, block.cols.first);
    };
    return {.rows = part_of(a, block.entries, block.rows),
            .cols = part_of(b, block.entries, block.cols),
            .c = problem_.beta == 0 ? nullptr : static_cast<const double*>(operands.c) + corner(c),
            .d = static_cast<double*>(operands.d) + corner(d),
            .c_strides = c,
            .d_strides = d,
            .alpha = problem_.alpha,
            .beta = problem_.beta};
  }

  GemmProblem problem_;
  Plan plan_;
  int sms_;
  Guard guard_;
  std::unique_ptr<StandbyGemm> native_;
  std::vector<Step> steps_;
};

}  // namespace

std::unique_ptr<Gemm> make_gemm(const GemmProblem& problem, const hopper::Hardware& hardware,
                                const Plan& plan) {
  return std::make_unique<ResidueGemm>(problem, hardware, plan);
}

std::vector<Candidate> candidates(const GemmProblem& problem, const hopper::Hardware& hardware) {
  const auto plan = make_plan(problem, hardware, workspace_limit - StandbyGemm::kept_bytes);
  if (!plan) return {};
  return {{name, plan->beats_native, [=] { return make_gemm(problem, hardware, *plan); }}};
}

}  // namespace matdyno::cuda::split::fp64
