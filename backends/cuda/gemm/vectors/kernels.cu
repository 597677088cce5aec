#include <cstdint>

#include "backends/cuda/gemm/vectors/step.cuh"
#include "backends/cuda/gemm/vectors/totals.cuh"
#include "backends/gpu/gemm/condition.cuh"

namespace matdyno::cuda::vectors {
namespace {

/// Each step asks for its matrix and vectors together and then waits. The other blocks of the SM
/// keep memory busy meanwhile.
template <class Real, Shape shape>
__device__ void multiply(ThreadSums<Real, shape>& sums, const Args& args, unsigned layer,
                         int first_row, int k_begin) {
  using Own = Place<shape>;
  const Lines& matrix = args.matrix;
  const std::int64_t row_step = shape.k_major ? matrix.stride : 1;
  const std::int64_t k_step = shape.k_major ? 1 : matrix.stride;
  const Real* next = static_cast<const Real*>(matrix.data) + layer * matrix.layer_stride +
                     first_row * row_step + Own::first_row() * row_step + k_begin * k_step +
                     Own::first_k() * k_step;
  const int rows = matrix.count - first_row - Own::first_row();
  VectorCopier<Real, shape> copier(args.vectors, layer, k_begin);
  follow_earlier_kernels();

  // With two buffers, one barrier a step also keeps a copy from overtaking a reader.
  std::uint32_t buffer = 0;
#pragma unroll 1
  for (int k_left = min(args.k - k_begin, args.k_per_split); k_left > 0; k_left -= shape.depth()) {
    copier.start(shared_start() + buffer, k_left);
    const Patch<Real, shape> patch(next, matrix.stride, args.aligned, rows,
                                   k_left - Own::first_k());
    wait_for_copies<0>();
    __syncthreads();
    add_products<Real, shape>(sums, patch, shared_start() + buffer + Own::first_k() * shape.size);
    next += shape.depth() * k_step;
    buffer ^= shape.vectors * shape.vector_pitch();
  }
}

template <class Real, int count, bool k_major>
__global__ void __launch_bounds__(threads, (Shape{sizeof(Real), count, k_major}.resident()))
    vectors_gemm(const Args args) {
  if constexpr (has_async_copies) {
    constexpr Shape shape{sizeof(Real), count, k_major};
    if (gpu::is_called_off(args.wanted)) return;
    const unsigned tile = blockIdx.x % args.tiles;
    const unsigned split = blockIdx.x / args.tiles % args.splits;
    const unsigned layer = blockIdx.x / args.tiles / args.splits;
    const auto first_row = static_cast<int>(tile * shape.rows());

    ThreadSums<Real, shape> sums = {};
    multiply<Real, shape>(sums, args, layer, first_row, static_cast<int>(split * args.k_per_split));
    Totals<Real, shape> totals(sums);
    if (args.splits == 1 || totals.join(args, layer * args.tiles + tile, split))
      totals.store(args, layer, first_row);
  } else {
    __trap();
  }
}

template <class Real, int index = 0>
Entry<Args> kernel_of(const Shape& shape) {
  constexpr int count = counts[index];
  if constexpr (count < most_vectors(sizeof(Real))) {
    if (shape.vectors > count) return kernel_of<Real, index + 1>(shape);
  }
  return shape.k_major ? vectors_gemm<Real, count, true> : vectors_gemm<Real, count, false>;
}

}  // namespace

Entry<Args> kernel_for(const Shape& shape) {
  return shape.size == 8 ? kernel_of<double>(shape) : kernel_of<float>(shape);
}

}  // namespace matdyno::cuda::vectors
