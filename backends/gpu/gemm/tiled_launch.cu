#include <algorithm>
#include <cstdint>

#include "backends/gpu/gemm/epilogue.cuh"
#include "backends/gpu/gemm/tiled_launch.hpp"
#include "backends/gpu/gemm/tiling.hpp"
#include "backends/gpu/runtime.hpp"
#include "ops/gemm/problem/layout.hpp"

#ifndef __HIP__
#include "backends/gpu/cuda_launch.hpp"
#endif

namespace matdyno::gpu {
namespace {

constexpr int reduce_threads = 128;
constexpr std::int64_t max_grid_depth = 65535;

template <class... Parameters, class... Arguments>
void launch_under([[maybe_unused]] const Condition& condition, void (*kernel)(Parameters...),
                  dim3 grid, dim3 block, int shared_bytes, Stream stream,
                  const Arguments&... arguments) {
#ifdef __HIP__
  launch(kernel, grid, block, shared_bytes, stream, arguments...);
#else
  CudaLaunch{.grid = grid,
             .threads = block,
             .shared_bytes = shared_bytes,
             .starts_early = condition.starts_early}
      .run(kernel, stream, arguments...);
#endif
}

/// Each thread adds up four elements over all splits. There are few enough for 32-bit indices.
template <class Sum>
__global__ void __launch_bounds__(reduce_threads)
    add_partials(const TiledOutput out, const Quad<Sum>* partials, int splits, int quads,
                 const Condition condition) {
  if (is_called_off(condition)) return;
  const int index = static_cast<int>(blockIdx.x * reduce_threads + threadIdx.x);
  if (index >= quads) return;
  const int per_row = (out.n + 3) / 4;
  const int per_matrix = out.m * per_row;
  const int matrix = index / per_matrix;
  const int place = index % per_matrix;

  Quad<Sum> total{};
#pragma unroll 8
  for (int split = 0; split < splits; ++split) {
    const Quad<Sum> part = partials[(matrix * splits + split) * per_matrix + place];
#pragma unroll
    for (int i = 0; i < 4; ++i) total.at[i] += part.at[i];
  }
  if (out.layer.exists) {
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int column = place % per_row * 4 + i;
      if (column >= out.n) break;
      write_layer_column<true, Sum>(out, matrix, matrix, column, [&](const auto& write) {
        write(place / per_row, total.at[i]);
      });
    }
    return;
  }
  with_stored_type<Sum, true>(out, [&]<class Stored>(Stored) {
    QuadWriter<Stored>(out, matrix, place / per_row, place % per_row * 4).write(total);
  });
}

template <class Sum>
void launch_reduction(const GemmProblem& problem, const TiledOutput& out, const void* partials,
                      int splits, const Condition& condition, Stream stream) {
  const std::int64_t quads = problem.batch * problem.m * partial_ld(problem) / 4;
  launch_under(condition, add_partials<Sum>, tiles_over(quads, reduce_threads), reduce_threads, 0,
               stream, out, static_cast<const Quad<Sum>*>(partials), splits,
               static_cast<int>(quads), condition);
}

/// Whether every row of `matrix` starts at a multiple of `bytes`.
bool is_aligned(const void* data, const MatrixExtent& matrix, Type type, int bytes) {
  const int elements = bytes / size_of(type);
  return reinterpret_cast<std::uintptr_t>(data) % bytes == 0 &&
         (matrix.rows == 1 || matrix.leading % elements == 0) &&
         (matrix.batch == 1 || matrix.stride % elements == 0);
}

TiledOperand operand_of(const void* data, const MatrixExtent& matrix, Type type, bool k_major) {
  return {.data = data,
          .stride = matrix.stride,
          .rows = static_cast<int>(k_major ? matrix.rows : matrix.columns),
          .ld = static_cast<int>(matrix.leading),
          .k_major = k_major,
          .aligned = is_aligned(data, matrix, type, 16)};
}

TiledOutput output_of(const GemmProblem& p, const GemmOperands& operands) {
  const int bytes = std::min(16, 4 * size_of(p.output));
  return {.c = operands.c,
          .d = operands.d,
          .ldc = p.ldc,
          .ldd = p.ldd,
          .stride_c = p.stride_c,
          .stride_d = p.stride_d,
          .m = static_cast<int>(p.m),
          .n = static_cast<int>(p.n),
          .alpha = p.alpha,
          .beta = p.beta,
          .type = p.output,
          .aligned = is_aligned(operands.d, extent_of_d(p), p.output, bytes) &&
                     (p.beta == 0 || is_aligned(operands.c, extent_of_c(p), p.output, bytes))};
}

TiledOutput partial_output_of(const GemmProblem& p, void* partials) {
  return {.d = partials,
          .ldd = partial_ld(p),
          .stride_d = p.m * partial_ld(p),
          .m = static_cast<int>(p.m),
          .n = static_cast<int>(p.n),
          .type = partial_type(p),
          .aligned = true};
}

enum class Parts : std::uint8_t { added, left };

/// Solves for the columns of B from `layer.first_column` on, as many as D has.
void launch_columns(const TiledKernel& kernel, const GemmProblem& whole, GemmOperands operands,
                    const TiledLayer& layer, int splits, void* partials, Condition condition,
                    Stream queue, Parts parts = Parts::added) {
  GemmProblem problem = whole;
  problem.n = output_columns(whole);
  problem.activation = Activation::none;
  if (problem.groups > 0) problem.stride_a = 0;
  const std::int64_t skipped = layer.first_column * (b_is_k_major(whole.layout) ? whole.ldb : 1);
  operands.b = static_cast<const char*>(operands.b) + skipped * size_of(whole.input);
  TiledOutput out = output_of(problem, operands);
  out.layer = layer;
  TiledArgs args{.a = operand_of(operands.a, extent_of_a(problem), problem.input,
                                 a_is_k_major(problem.layout)),
                 .b = operand_of(operands.b, extent_of_b(problem), problem.input,
                                 b_is_k_major(problem.layout)),
                 .out = splits == 1 ? out : partial_output_of(problem, partials),
                 .k = static_cast<int>(problem.k),
                 .k_per_split = static_cast<int>(k_per_split(problem, kernel.tile, splits)),
                 .tiles_m = static_cast<int>(most_row_tiles(problem, kernel.tile)),
                 .tiles_n = static_cast<int>(tiles_over(problem.n, kernel.tile.n)),
                 .input = problem.input,
                 .condition = condition,
                 .group_rows = operands.group_rows,
                 .groups = static_cast<int>(problem.groups),
                 .block_scales_of_a = scales_of_a(whole, operands),
                 .block_scales_of_b = scales_of_b(whole, operands),
                 .first_column = layer.first_column};
  for (std::int64_t first = 0; first < problem.batch; first += max_grid_depth) {
    args.first_batch = static_cast<int>(first);
    const dim3 grid(args.tiles_m * args.tiles_n, splits,
                    std::min(problem.batch - first, max_grid_depth));
    launch_under(condition, kernel.entry, grid, kernel.threads, kernel.dynamic_shared_bytes, queue,
                 args);
  }
  if (splits == 1 || parts == Parts::left) return;

  const auto reduce = problem.input == Type::fp64            ? launch_reduction<double>
                      : partial_type(problem) == Type::int32 ? launch_reduction<std::uint32_t>
                                                             : launch_reduction<float>;
  reduce(problem, out, partials, splits, condition, queue);
}

}  // namespace

void launch_tiled(const TiledKernel& kernel, const GemmProblem& problem,
                  const GemmOperands& operands, int splits, void* partials, void* stream,
                  Condition condition) {
  const auto queue = static_cast<Stream>(stream);
  TiledLayer layer = layer_of(problem, operands);
  launch_columns(kernel, problem, operands, layer, splits, partials, condition, queue);
  if (problem.activation != Activation::swiglu) return;
  layer.times_d = true;
  layer.first_column = static_cast<int>(output_columns(problem));
  launch_columns(kernel, problem, operands, layer, splits, partials, condition, queue);
}

void launch_tiled_parts(const TiledKernel& kernel, const GemmProblem& problem,
                        const GemmOperands& operands, int splits, void* partials, void* stream,
                        Condition condition) {
  launch_columns(kernel, problem, operands, {}, splits, partials, condition,
                 static_cast<Stream>(stream), Parts::left);
}

}  // namespace matdyno::gpu
