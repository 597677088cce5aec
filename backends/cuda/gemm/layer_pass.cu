#include "backends/cuda/gemm/layer_pass.hpp"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/epilogue.cuh"

namespace matdyno::cuda {
namespace {

constexpr int pass_threads = 256;
constexpr int rows_at_once = 4;

/// A thread takes a few rows of one column.
template <class Real>
__global__ void __launch_bounds__(pass_threads)
    finish_layer(const gpu::TiledOutput out, int batch, const gpu::Condition condition) {
  const int index = static_cast<int>(blockIdx.x * pass_threads + threadIdx.x);
  const int runs = (out.m + rows_at_once - 1) / rows_at_once;
  const int column = index % out.n;
  const int top = index / out.n % runs * rows_at_once;
  const int matrix = index / out.n / runs;
  if (gpu::is_called_off(condition) || matrix >= batch) return;

  const Real* const d = static_cast<const Real*>(out.d) + matrix * out.stride_d + column;
  Real sums[rows_at_once];
#pragma unroll
  for (int i = 0; i < rows_at_once; ++i) sums[i] = top + i < out.m ? d[(top + i) * out.ldd] : 0;
  gpu::write_layer_column<false, Real>(out, matrix, matrix, column, [&](const auto& write) {
#pragma unroll
    for (int i = 0; i < rows_at_once; ++i) {
      if (top + i < out.m) write(top + i, sums[i]);
    }
  });
}

}  // namespace

void launch_pass(const GemmProblem& p, const GemmOperands& operands,
                 const gpu::Condition& condition, cudaStream_t stream) {
  const gpu::TiledOutput out{.d = operands.d,
                             .ldd = p.ldd,
                             .stride_d = p.stride_d,
                             .m = static_cast<int>(p.m),
                             .n = static_cast<int>(p.n),
                             .type = p.output,
                             .layer = gpu::layer_of(p, operands)};
  const std::int64_t threads = p.batch * ceil_div(p.m, rows_at_once) * p.n;
  const gpu::CudaLaunch launch{.grid = dim3(ceil_div(threads, pass_threads)),
                               .threads = pass_threads,
                               .starts_early = condition.starts_early};
  launch.run(p.output == Type::fp64 ? finish_layer<double> : finish_layer<float>, stream, out,
             static_cast<int>(p.batch), condition);
}

}  // namespace matdyno::cuda
