#include "backends/cuda/gemm_bench/lt_layer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "backends/cuda/gemm_bench/lt_calls.hpp"
#include "ops/gemm/problem/layer.hpp"

namespace matdyno::cuda::lt {
namespace {

using gpu::require_success;

/// Each candidate of several products takes long to time.
constexpr std::size_t ranks_of_several = 3;

/// A side stream, with the workspace that products on it need.
struct Lane {
  explicit Lane(const Context& context)
      : workspace(context.device.allocate(context.workspace_bytes)) {
    require_success(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), "create a stream");
    require_success(cudaEventCreateWithFlags(&event, cudaEventDisableTiming), "create an event");
  }
  Lane(const Lane&) = delete;
  Lane& operator=(const Lane&) = delete;
  ~Lane() {
    cudaEventDestroy(event);
    cudaStreamDestroy(stream);
  }

  void order(cudaStream_t first, cudaStream_t second) const {
    require_success(cudaEventRecord(event, first), "order two streams");
    require_success(cudaStreamWaitEvent(second, event), "order two streams");
  }

  Buffer workspace;
  cudaStream_t stream = nullptr;
  cudaEvent_t event = nullptr;
};

/// All that the candidates for one layer share.
class Way {
 public:
  Way(std::shared_ptr<const Context> context, const GemmProblem& problem, Calls calls)
      : context_(std::move(context)),
        problem_(problem),
        calls_(std::move(calls)),
        staging_(context_->device.allocate(4 * calls_.staging_words)),
        products_(context_->device.allocate(calls_.product_bytes)),
        copies_(uploaded(calls_.copies)),
        rows_(uploaded(calls_.rows)) {
    context_->device.set_bytes(staging_.get(), 0, 4 * calls_.staging_words);
    // The library looks only at their alignment.
    void* const some = context_->workspace.get();
    const GemmOperands stand_ins{
        some, some, some, some, static_cast<float*>(some), static_cast<float*>(some), some};
    for (const Call& call : calls_.calls) {
      const Product& product = descriptions_.emplace_back(*context_, call.problem);
      algorithms_.push_back(product.propose(operands_for(call, stand_ins)));
    }
    while (lanes_.size() + 1 < lanes()) lanes_.push_back(std::make_unique<Lane>(*context_));
  }

  [[nodiscard]] bool is_several() const { return calls_.calls.size() > 1; }

  [[nodiscard]] std::size_t lanes() const { return calls_.lanes(); }

  /// How many algorithms every call has.
  [[nodiscard]] std::size_t ranks() const {
    std::size_t fewest = is_several() ? ranks_of_several : SIZE_MAX;
    for (const auto& algorithms : algorithms_) fewest = std::min(fewest, algorithms.size());
    return fewest;
  }

  void launch(const GemmOperands& operands, std::size_t rank, std::size_t lanes) const {
    cudaStream_t stream = context_->device.stream();
    if (!calls_.copies.empty()) {
      launch_staging(reinterpret_cast<const StagedCopy*>(copies_.get()),
                     static_cast<int>(calls_.copies.size()), operands, staging_.get(), stream);
    }
    const auto sides = std::span(lanes_).first(lanes - 1);
    for (const auto& lane : sides) lane->order(stream, lane->stream);
    for (std::size_t i = 0; i < calls_.calls.size(); ++i) {
      const Lane* lane = i % lanes == 0 ? nullptr : sides[(i % lanes) - 1].get();
      descriptions_[i].launch(algorithms_[i][rank], operands_for(calls_.calls[i], operands),
                              (lane != nullptr ? lane->workspace : context_->workspace).get(),
                              lane != nullptr ? lane->stream : stream);
    }
    for (const auto& lane : sides) lane->order(lane->stream, stream);
    if (!calls_.finishes) return;
    const GemmProblem& done = calls_.calls.front().problem;
    launch_finishing({.products = calls_.product_bytes > 0 ? products_.get() : operands.d,
                      .rows = reinterpret_cast<const RowSource*>(rows_.get()),
                      .integers = is_integer(done.output),
                      .bias = problem_.bias && !done.bias,
                      .activation = done.activation == Activation::none ? problem_.activation
                                                                        : Activation::none},
                     problem_, operands, stream);
  }

  [[nodiscard]] Json details(std::size_t rank, std::size_t lanes) const {
    Json details = context_->details(algorithms_.front()[rank], rank);
    const std::size_t launches =
        calls_.calls.size() + (calls_.copies.empty() ? 0 : 1) + (calls_.finishes ? 1 : 0);
    if (launches > 1) details["launches"] = launches;
    if (lanes > 1) details["algorithm"]["streams"] = lanes;
    details["workspace_bytes"] =
        (lanes * context_->workspace_bytes) + (4 * calls_.staging_words) + calls_.product_bytes;
    return details;
  }

 private:
  template <class T>
  [[nodiscard]] Buffer uploaded(const std::vector<T>& values) const {
    Buffer buffer = context_->device.allocate(values.size() * sizeof(T));
    context_->device.upload(buffer.get(), values.data(), values.size() * sizeof(T));
    return buffer;
  }

  [[nodiscard]] GemmOperands operands_for(const Call& call, const GemmOperands& all) const {
    GemmOperands own = operands_of(call.piece, problem_, all);
    const auto* staged = reinterpret_cast<const float*>(staging_.get());
    if (call.a) own.a = staged + *call.a;
    if (call.problem.scaling != Scaling::none) {
      const GemmPiece& piece = call.piece;
      own.scale_a = call.scale_a
                        ? staged + *call.scale_a
                        : all.scale_a + scales_of_a(problem_).at(static_cast<int>(piece.matrix),
                                                                 static_cast<int>(piece.first_row));
      own.scale_b = call.scale_b
                        ? staged + *call.scale_b
                        : all.scale_b + (piece.matrix_of_b * scales_of_b(problem_).per_matrix);
    }
    if (calls_.product_bytes > 0)
      own.d = products_.get() + (call.products * size_of(call.problem.output));
    if (call.problem.beta == 0) own.c = own.d;
    return own;
  }

  std::shared_ptr<const Context> context_;
  GemmProblem problem_;
  Calls calls_;
  Buffer staging_, products_, copies_, rows_;
  std::vector<Product> descriptions_;
  std::vector<std::vector<cublasLtMatmulAlgo_t>> algorithms_;
  std::vector<std::unique_ptr<Lane>> lanes_;
};

class Candidate final : public GemmKernel {
 public:
  Candidate(std::shared_ptr<const Way> way, std::size_t rank, std::size_t lanes)
      : way_(std::move(way)), rank_(rank), lanes_(lanes) {}

  void launch(const GemmOperands& operands) override { way_->launch(operands, rank_, lanes_); }

  [[nodiscard]] Json details() const override { return way_->details(rank_, lanes_); }

 private:
  std::shared_ptr<const Way> way_;
  std::size_t rank_, lanes_;
};

}  // namespace

GemmKernels layer_kernels(const std::shared_ptr<const Context>& context, const GemmProblem& problem,
                          GroupRows group_rows) {
  GemmKernels kernels;
  for (const Fusion fusion : {Fusion::all, Fusion::bias, Fusion::none}) {
    std::optional<Calls> calls = plan_calls(problem, group_rows, fusion);
    if (!calls) continue;
    const auto way = std::make_shared<const Way>(context, problem, std::move(*calls));
    for (std::size_t rank = 0; rank < way->ranks(); ++rank) {
      kernels.push_back(std::make_unique<Candidate>(way, rank, 1));
      if (way->is_several())
        kernels.push_back(std::make_unique<Candidate>(way, rank, way->lanes()));
    }
    if (!kernels.empty()) break;
  }
  return kernels;
}

}  // namespace matdyno::cuda::lt
