#include <cstddef>
#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/hopper_gemm.hpp"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/cuda/gemm/portable/mma.cuh"
#include "backends/cuda/gemm/status.hpp"
#include "backends/gpu/cuda_launch.hpp"

// Eight lanes load a whole line, which `mma` takes for two rows: the line's halves. The vectors are
// loaded alike, as two columns each, and only the sums in which like halves meet are kept.
namespace matdyno::cuda::hopper {
namespace {

constexpr int line_lanes = line_bytes / vector_bytes;
constexpr int warp_pieces = gemv_warp_lines * line_lanes;
constexpr int rows_at_once = warp_threads / line_lanes;

/// Lengths and strides are in pieces of 16 bytes.
struct Rows {
  const uint4* first;
  std::uint64_t layer_stride;
  unsigned stride, count;

  /// In place of a row past the end comes the last, whose sums are not stored.
  [[nodiscard]] __device__ const uint4* at(unsigned row, unsigned piece) const {
    return first + (blockIdx.y * layer_stride) +
           ((std::uint64_t{min(row, count - 1)} * stride) + piece);
  }
};

struct GemvParams {
  Rows matrix, vectors;
  int length;
  unsigned early_blocks;
  Output output;  ///< A row for each vector.
};

/// What a lane multiplies in the pass that begins at piece `start` of the rows.
class Pass {
 public:
  __device__ Pass(const GemvParams& params, int start) {
    // Worked out anew in each pass, as the loads leave no registers to keep addresses in.
    const unsigned lane = unhoisted_lane();
    const unsigned row = lane / line_lanes;
    const unsigned first = start + (lane % line_lanes);
    upper_ = params.matrix.at((blockIdx.x * gemv_rows) + row, first);
    lower_ = params.matrix.at((blockIdx.x * gemv_rows) + row + rows_at_once, first);
    vector_ = params.vectors.at(row, first);
    left_ = params.length - static_cast<int>(first);
  }

  __device__ void prefetch() const {
#pragma unroll
    for (int at = 0; at < warp_pieces; at += line_lanes) {
      if (at >= left_) continue;
      prefetch_line(upper_ + at);
      prefetch_line(lower_ + at);
    }
  }

  template <class Mma>
  __device__ void add_to(typename Mma::Sums& sums) const {
    uint4 upper[gemv_warp_lines];
    uint4 lower[gemv_warp_lines];
    uint4 vector[gemv_warp_lines];
#pragma unroll
    for (int i = 0; i < gemv_warp_lines; ++i) {
      const int at = i * line_lanes;
      upper[i] = at < left_ ? load_once(upper_ + at) : uint4{};
      lower[i] = at < left_ ? load_once(lower_ + at) : uint4{};
      vector[i] = at < left_ ? vector_[at] : uint4{};
    }
    // L1 answers in order, so a load that is put off waits for other blocks' misses even if it
    // hits.
    __syncwarp();
#pragma unroll
    for (int i = 0; i < gemv_warp_lines; ++i) {
      const auto columns = bits_as<typename Mma::Operand>(vector[i]);
      Mma::add(sums, {{upper[i].x, lower[i].x, upper[i].y, lower[i].y}}, columns, 0);
      Mma::add(sums, {{upper[i].z, lower[i].z, upper[i].w, lower[i].w}}, columns, 1);
    }
  }

 private:
  const uint4 *upper_, *lower_, *vector_;
  int left_;
};

/// Each warp's sum for one element of the output. The padding keeps elements in different banks.
template <class Sum>
struct alignas(16) WarpSums {
  Sum of[gemv_most_warps + 4];

  [[nodiscard]] __device__ Sum total() const {
    Sum quarters[4] = {};
#pragma unroll
    for (int warp = 0; warp < gemv_most_warps; ++warp) quarters[warp % 4] += of[warp];
    return (quarters[0] + quarters[1]) + (quarters[2] + quarters[3]);
  }
};

/// The sum of both halves for vector `lane % 4`, and for the lane's upper or, if `odd`, lower row.
template <class Sum>
__device__ Sum join_halves(const Sum (&sums)[4], bool odd) {
  return (odd ? sums[3] : sums[0]) + __shfl_xor_sync(~0U, odd ? sums[1] : sums[2], 4);
}

template <class Sum>
__device__ void store(const Output& output, unsigned vector, unsigned row, Sum sum) {
  with_element<Sum>(output.type, [&]<class Element>(Element) {
    Sum value = scaled(output, sum);
    if (output.c != nullptr) {
      const auto* c = static_cast<const Element*>(output.c);
      value = plus_beta_times(output, value, c[output.c_strides.at(blockIdx.y, vector, row)]);
    }
    static_cast<Element*>(output.d)[output.d_strides.at(blockIdx.y, vector, row)] =
        static_cast<Element>(value);
  });
}

template <class Mma>
__global__ void __launch_bounds__(gemv_most_warps* warp_threads, 2)
    mma_gemv(const GemvParams params) {
  __shared__ WarpSums<typename Mma::Sum> warp_sums[gemv_most_vectors][gemv_rows];
  if (blockIdx.x < params.early_blocks && blockIdx.y == 0)
    Pass(params, static_cast<int>(threadIdx.y * warp_pieces)).prefetch();
  wait_for_earlier_kernels();
  let_next_kernel_start();

  const unsigned warps = blockDim.y;
  typename Mma::Sums sums = {};
#pragma unroll 1
  for (auto start = static_cast<int>(threadIdx.y * warp_pieces); start < params.length;
       start += static_cast<int>(warps * warp_pieces)) {
    Pass(params, start).add_to<Mma>(sums);
  }

  const unsigned lane = threadIdx.x;
  const unsigned warp = threadIdx.y;
  const unsigned own_row = lane / line_lanes;
  const unsigned first_row = blockIdx.x * gemv_rows;
  const bool odd = lane / 4 % 2 != 0;
  auto& own_sums = warp_sums[lane % 4][own_row + (odd ? rows_at_once : 0)];
  own_sums.of[warp] = join_halves(sums, odd);
#pragma unroll 1
  for (unsigned absent = warp + warps; absent < gemv_most_warps; absent += warps)
    own_sums.of[absent] = 0;
  __syncthreads();
  const unsigned row = lane % gemv_rows;
  if (warp > 0 || own_row >= params.vectors.count || first_row + row >= params.matrix.count) return;
  store(params.output, own_row, first_row + row, warp_sums[own_row][row].total());
}

template <Type Input>
const void* kernel_for() {
  using Mma = portable::Mma<Input, is_integer(Input) ? Type::int32 : Type::fp32>;
  return reinterpret_cast<const void*>(&mma_gemv<Mma>);
}

const void* kernel_for(Type input) {
  switch (input) {
    case Type::bf16:
      return kernel_for<Type::bf16>();
    case Type::fp16:
      return kernel_for<Type::fp16>();
    case Type::tf32:
      return kernel_for<Type::tf32>();
    case Type::int8:
      return kernel_for<Type::int8>();
    case Type::fp64:
    case Type::fp32:
    case Type::e4m3:
    case Type::e5m2:
    case Type::int32:
      break;
  }
  return nullptr;
}

Rows rows_of(const void* data, const Matrix& matrix) {
  const int per_piece = vector_bytes / matrix.element_bytes;
  return {.first = static_cast<const uint4*>(data),
          .layer_stride = static_cast<std::uint64_t>(matrix.layer_stride / per_piece),
          .stride = static_cast<unsigned>(matrix.line_stride / per_piece),
          .count = static_cast<unsigned>(matrix.outer)};
}

class Gemv final : public StandbyGemm {
 public:
  Gemv(const GemmProblem& problem, const GemvPlan& plan)
      : problem_(problem), plan_(plan), kernel_(kernel_for(problem.input)) {
    cudaFuncAttributes attributes{};
    require_success(cudaFuncGetAttributes(&attributes, kernel_), "load the GEMM kernel");
  }

  [[nodiscard]] std::string variant() const override { return std::string(gemv_name); }

  [[nodiscard]] std::size_t workspace_bytes() const override { return 0; }

  void launch_if(const std::uint32_t* /*wanted*/, const GemmOperands& operands, void* /*workspace*/,
                 cudaStream_t stream) const override {
    const Output output = output_of(problem_, operands);
    const GemvParams params{
        .matrix = rows_of(plan_.swapped ? operands.a : operands.b, plan_.matrix),
        .vectors = rows_of(plan_.swapped ? operands.b : operands.a, plan_.vectors),
        .length = static_cast<int>(problem_.k * size_of(problem_.input) / vector_bytes),
        .early_blocks = static_cast<unsigned>(plan_.early_blocks),
        .output = plan_.swapped ? transposed(output) : output};
    const gpu::CudaLaunch launch{.grid = dim3(plan_.blocks, problem_.batch),
                                 .threads = dim3(warp_threads, plan_.warps),
                                 .starts_early = true};
    launch.run(kernel_, stream, params);
  }

 private:
  GemmProblem problem_;
  GemvPlan plan_;
  const void* kernel_;
};

}  // namespace

std::unique_ptr<StandbyGemm> make_gemm(const GemmProblem& problem, const GemvPlan& plan) {
  return std::make_unique<Gemv>(problem, plan);
}

}  // namespace matdyno::cuda::hopper
