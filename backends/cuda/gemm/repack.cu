#include <algorithm>
#include <cstdint>

#include "backends/cuda/gemm/repack.hpp"
#include "backends/cuda/gemm/unaligned.cuh"
#include "backends/gpu/cuda_launch.hpp"
#include "backends/gpu/gemm/block_work.cuh"

namespace matdyno::cuda {
namespace {

constexpr int block_threads = 256;
constexpr int word_bytes = 4;
constexpr int vector_words = vector_bytes / word_bytes;
constexpr int patch_side = 64;

/// At either end of a line the words around might not belong to the matrix.
__device__ uint4 load_at_edge(const std::uint8_t* bytes, std::int64_t count) {
  std::uint32_t words[vector_words] = {};
#pragma unroll
  for (int i = 0; i < vector_bytes; ++i) {
    if (i < count) words[i / word_bytes] |= std::uint32_t{bytes[i]} << (8 * (i % word_bytes));
  }
  return {words[0], words[1], words[2], words[3]};
}

/// Threads in x take a line's vectors, threads in y take lines.
__global__ void __launch_bounds__(block_threads)
    align_lines(const std::uint8_t* __restrict__ source, Matrix from,
                std::uint8_t* __restrict__ target, Matrix to, gpu::Condition condition) {
  if (gpu::is_called_off(condition)) return;
  const std::int64_t length = from.inner * from.element_bytes;
  const std::int64_t start = ((std::int64_t{blockIdx.x} * blockDim.x) + threadIdx.x) * vector_bytes;
  if (start >= length) return;
  const bool inside = start > 0 && start + vector_bytes + word_bytes <= length;

  for (std::int64_t layer = blockIdx.z; layer < from.layers; layer += gridDim.z) {
    for (std::int64_t line = (blockIdx.y * blockDim.y) + threadIdx.y; line < from.outer;
         line += gridDim.y * blockDim.y) {
      const auto offset = [&](const Matrix& m) {
        return (((layer * m.layer_stride) + (line * m.line_stride)) * m.element_bytes) + start;
      };
      const std::uint8_t* bytes = source + offset(from);
      *reinterpret_cast<uint4*>(target + offset(to)) =
          inside ? UnalignedVector(bytes).shifted() : load_at_edge(bytes, length - start);
    }
  }
}

/// A block turns square patches over in shared memory, so that it reads and writes along lines.
template <class Element>
__global__ void __launch_bounds__(block_threads)
    transpose(const Element* __restrict__ source, Matrix from, Element* __restrict__ target,
              Matrix to, gpu::Condition condition) {
  constexpr int per_vector = vector_bytes / sizeof(Element);
  constexpr int line_vectors = patch_side / per_vector;
  constexpr int lines_at_once = block_threads / patch_side;
  // One word of padding puts the elements of a column in different banks.
  __shared__ std::uint32_t patch[patch_side][(line_vectors * vector_words) + 1];
  if (gpu::is_called_off(condition)) return;

  const int thread = static_cast<int>(threadIdx.x);
  const std::int64_t first_inner = std::int64_t{blockIdx.x} * patch_side;
  for (std::int64_t layer = blockIdx.z; layer < from.layers; layer += gridDim.z) {
    for (std::int64_t first_line = std::int64_t{blockIdx.y} * patch_side; first_line < from.outer;
         first_line += std::int64_t{gridDim.y} * patch_side) {
      const int x = thread % patch_side;
      const Element* column = source + (layer * from.layer_stride) + first_inner + x;
#pragma unroll
      for (int i = 0; i < patch_side / lines_at_once; ++i) {
        const int y = (i * lines_at_once) + (thread / patch_side);
        const bool inside = first_inner + x < from.inner && first_line + y < from.outer;
        reinterpret_cast<Element*>(patch[x])[y] =
            inside ? column[(first_line + y) * from.line_stride] : Element{};
      }
      __syncthreads();
#pragma unroll
      for (int i = 0; i < line_vectors / lines_at_once; ++i) {
        const int row = ((i * block_threads) + thread) / line_vectors;
        const int vector = thread % line_vectors;
        const std::int64_t line = first_inner + row;
        const std::int64_t inner = first_line + (vector * per_vector);
        if (line >= to.outer || inner >= to.inner) continue;
        const std::uint32_t* words = &patch[row][vector * vector_words];
        *reinterpret_cast<uint4*>(target + (layer * to.layer_stride) + (line * to.line_stride) +
                                  inner) = {words[0], words[1], words[2], words[3]};
      }
      __syncthreads();
    }
  }
}

/// The kernels loop where the grid's y and z fall short. A launch that is called off should be
/// short.
gpu::CudaLaunch launch_of(std::int64_t x, std::int64_t y, std::int64_t z, dim3 threads,
                          gpu::Condition condition) {
  constexpr std::int64_t standby_blocks = 1024;
  const auto fit = [&](std::int64_t size, std::int64_t others) {
    const std::int64_t most = condition.word != nullptr ? ceil_div(standby_blocks, others) : 65535;
    return static_cast<unsigned>(std::min(size, most));
  };
  return {.grid = {static_cast<unsigned>(x), fit(y, x), fit(z, x * y)},
          .threads = threads,
          .starts_early = condition.starts_early};
}

void launch_align(const void* source, const Matrix& from, void* target, const Matrix& to,
                  cudaStream_t stream, gpu::Condition condition) {
  const std::int64_t vectors = ceil_div(from.inner * from.element_bytes, vector_bytes);
  unsigned across = 1;
  while (across < 32 && across < vectors) across *= 2;
  const dim3 block(across, block_threads / across);
  launch_of(ceil_div(vectors, block.x), ceil_div(from.outer, block.y), from.layers, block,
            condition)
      .run(align_lines, stream, static_cast<const std::uint8_t*>(source), from,
           static_cast<std::uint8_t*>(target), to, condition);
}

template <class Element>
void launch_transpose(const void* source, const Matrix& from, void* target, const Matrix& to,
                      cudaStream_t stream, gpu::Condition condition) {
  launch_of(ceil_div(from.inner, patch_side), ceil_div(from.outer, patch_side), from.layers,
            block_threads, condition)
      .run(transpose<Element>, stream, static_cast<const Element*>(source), from,
           static_cast<Element*>(target), to, condition);
}

}  // namespace

void repack(const void* source, const Matrix& from, void* target, const Matrix& to,
            cudaStream_t stream, gpu::Condition condition) {
  if (from.k_major == to.k_major) {
    launch_align(source, from, target, to, stream, condition);
  } else if (from.element_bytes == 1) {
    launch_transpose<std::uint8_t>(source, from, target, to, stream, condition);
  } else if (from.element_bytes == 2) {
    launch_transpose<std::uint16_t>(source, from, target, to, stream, condition);
  } else {
    launch_transpose<std::uint32_t>(source, from, target, to, stream, condition);
  }
}

}  // namespace matdyno::cuda
