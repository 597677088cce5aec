#include "backends/cuda/gemm/split/fp32/fp32_gemm.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "backends/cuda/gemm/hopper/tensor_map.hpp"
#include "backends/cuda/gemm/split/fp32/plan.hpp"
#include "backends/cuda/gemm/standby.hpp"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/cuda_launch.hpp"

namespace matdyno::cuda::split::fp32 {
namespace {

Operand place(const OperandPlan& plan, const void* data, std::byte* workspace) {
  Operand operand = plan.shape;
  operand.data = static_cast<const float*>(data);
  operand.aligned = operand.aligned && hopper::is_aligned(data);
  operand.planes = reinterpret_cast<std::uint16_t*>(workspace + plan.planes);
  operand.exponents = reinterpret_cast<int*>(workspace + plan.exponents);
  operand.tallies = reinterpret_cast<Tally*>(workspace + plan.tallies);
  operand.peaks = reinterpret_cast<std::uint32_t*>(workspace + plan.peaks);
  return operand;
}

/// Describes the slice of a plane that each of its sharers fetches.
hopper::Input input_of(const Operand& operand, int tile_extent, int sharers) {
  const Matrix planes{.element_bytes = sizeof(*operand.planes),
                      .inner = block_depth,
                      .outer = operand.rows,
                      .layers = std::int64_t{operand.layers} * operand.layer_planes,
                      .line_stride = block_depth,
                      .layer_stride = std::int64_t{block_depth} * operand.rows};
  const auto map_of = [&](int lines) {
    return hopper::make_tensor_map(operand.planes, planes, {block_depth, lines}, false);
  };
  const int lines = tile_extent / sharers;
  const CUtensorMap map = map_of(lines);
  return {.maps = {map, operand.rows % lines != 0 ? map_of(operand.rows % lines) : map},
          .extent = operand.rows,
          .tile_extent = tile_extent,
          .slice_lines = lines,
          .batched = true};
}

class Fp32Gemm final : public Gemm {
 public:
  Fp32Gemm(const GemmProblem& problem, const Plan& plan, int sms)
      : problem_(problem),
        plan_(plan),
        sms_(sms),
        native_(plan_standby_gemm(problem)),
        survey_(gpu::allow_shared_bytes(survey_kernel(), turning_bytes)),
        cut_(gpu::allow_shared_bytes(cut_kernel(), turning_bytes)),
        guard_(gpu::allow_shared_bytes(guard_kernel(), 0)),
        recut_(gpu::allow_shared_bytes(recut_kernel(), turning_bytes)),
        product_(gpu::allow_shared_bytes(product_kernel(plan.variant.tile.cols),
                                         hopper::max_shared_bytes)) {}

  [[nodiscard]] std::string variant() const override { return plan_.name(); }

  [[nodiscard]] std::size_t workspace_bytes() const override {
    return plan_.workspace_bytes + native_->workspace_bytes();
  }

  void launch(const GemmOperands& operands, void* workspace, cudaStream_t stream) const override {
    auto* const room = static_cast<std::byte*>(workspace);
    const CutParams params{
        .operands = {place(plan_.operands[0], operands.a, room),
                     place(plan_.operands[1], operands.b, room)},
        .k = static_cast<int>(problem_.k),
        .k_blocks = plan_.schedule.k_blocks,
        .growth = growth_of(static_cast<float>(problem_.alpha)),
        .guard_down = hopper::Divisor(static_cast<int>(guard_blocks_down(problem_.m))),
        .guard_across = hopper::Divisor(static_cast<int>(guard_blocks_across(problem_.n))),
        .verdict = static_cast<Verdict*>(workspace)};
    cut_and_guard(params, stream);
    multiply(params, hopper::output_of(problem_, operands), room, stream);
    native_->launch_if(&params.verdict->needs_native, operands, room + plan_.workspace_bytes,
                       stream);
  }

  [[nodiscard]] std::string last_way(const void* workspace, cudaStream_t stream) const override {
    Verdict verdict{};
    const char* const action = "read the guard's verdict";
    require_success(
        cudaMemcpyAsync(&verdict, workspace, sizeof(verdict), cudaMemcpyDeviceToHost, stream),
        action);
    require_success(cudaStreamSynchronize(stream), action);
    if (verdict.needs_native != 0) return "native";
    return verdict.needs_safe_way != 0 ? "bf16x6" : "fp16x3";
  }

 private:
  void cut_and_guard(const CutParams& params, cudaStream_t stream) const {
    int patches = 0;
    int surveyed = 0;
    int shared_bytes = 0;
    for (const Operand& operand : params.operands) {
      patches += operand.patches;
      if (operand.needs_survey()) surveyed += operand.patches;
      if (!operand.k_major) shared_bytes = turning_bytes;
    }
    const auto run = [&](const void* kernel, dim3 grid, dim3 threads, int bytes) {
      gpu::CudaLaunch{.grid = grid, .threads = threads, .shared_bytes = bytes, .starts_early = true}
          .run(kernel, stream, params);
    };
    if (surveyed > 0) run(survey_, surveyed, patch_threads, shared_bytes);
    run(cut_, patches, patch_threads, shared_bytes);
    const auto guard_blocks = static_cast<unsigned>(problem_.batch * params.guard_down.value() *
                                                    params.guard_across.value());
    run(guard_, guard_blocks, guard_warps * hopper::warp_threads, 0);
    run(recut_, std::min(patches, 2 * sms_), patch_threads, shared_bytes);
  }

  void multiply(const CutParams& cut, const hopper::Output& output, std::byte* room,
                cudaStream_t stream) const {
    const hopper::Variant& variant = plan_.variant;
    const hopper::Tile tile = variant.tile;
    ProductParams params;
    params.inputs[0] = input_of(cut.operands[0], tile.rows, variant.cluster_cols);
    params.inputs[1] = input_of(cut.operands[1], tile.cols, variant.cluster_rows);
    std::ranges::copy(cut.operands, params.operands);
    params.verdict = cut.verdict;
    params.schedule = plan_.schedule;
    params.tuning.streamed_output = plan_.streamed_output;
    params.exchange = {room + plan_.sums_offset,
                       reinterpret_cast<std::uint32_t*>(room + plan_.flags_offset)};
    hopper::set_output(params, output, problem_.batch, tile);
    const dim3 cluster(variant.cluster_rows, variant.cluster_cols);
    const gpu::CudaLaunch launch{.grid = dim3(plan_.schedule.workers * cluster.x, cluster.y),
                                 .threads = dim3(product_threads(tile.cols)),
                                 .shared_bytes = tile.shared_bytes(tile.stages(false)),
                                 .cluster = cluster,
                                 .starts_early = true};
    launch.run(product_, stream, params);
  }

  GemmProblem problem_;
  Plan plan_;
  int sms_;
  std::unique_ptr<StandbyGemm> native_;
  const void *survey_, *cut_, *guard_, *recut_, *product_;
};

}  // namespace

std::vector<Candidate> candidates(const GemmProblem& problem, const hopper::Hardware& hardware) {
  const double native_s = estimate_native_seconds(problem);
  std::vector<Candidate> found;
  for (const Plan& plan : rank_plans(problem, hardware)) {
    found.push_back({.name = plan.name(),
                     .beats_native = plan.estimated_seconds < native_s,
                     .make = [problem, plan, sms = hardware.sms] {
                       return std::make_unique<Fp32Gemm>(problem, plan, sms);
                     }});
  }
  return found;
}

}  // namespace matdyno::cuda::split::fp32
