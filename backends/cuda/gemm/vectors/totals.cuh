#pragma once

#include <cstdint>

#include "backends/cuda/gemm/vectors/step.cuh"
#include "backends/gpu/arrival.cuh"

namespace matdyno::cuda::vectors {

/// A thread's share of its block's outputs, which are numbered vector by vector. Sums are always
/// added in the order of k, whichever thread or block has finished first.
template <class Real, Shape shape>
class Totals {
 public:
  /// Adds the sums of all threads.
  __device__ explicit Totals(const ThreadSums<Real, shape>& sums) {
    const std::uint32_t own = shared_start() + Place<shape>::along_k() * shape.sums_pitch() +
                              Place<shape>::first_row() * shape.size;
    __syncthreads();
#pragma unroll
    for (int vector = 0; vector < shape.vectors; ++vector) {
#pragma unroll
      for (int row = 0; row < shape.own_rows(); ++row)
        shared_at<Real>(own + (vector * shape.rows() + row) * shape.size) = sums.at[vector][row];
    }
    __syncthreads();
    add_up(shape.threads_k(), [&](int part, int output) {
      return shared_at<Real>(shared_start() + part * shape.sums_pitch() + output * shape.size);
    });
  }

  /// Hands in this block's part of a split k. The last block to do so adds all, and gets true.
  __device__ bool join(const Args& args, unsigned tile, unsigned split) {
    Real* const parts = static_cast<Real*>(args.parts) + tile * args.splits * shape.outputs();
    for_each([&](int i, int output) { write(parts + split * shape.outputs() + output, at_[i]); });
    if (!gpu::arrives_last(args.arrivals + tile, args.splits, threadIdx.x == 0)) return false;
    add_up(static_cast<int>(args.splits), [&](int part, int output) {
      return read_from_l2(parts + part * shape.outputs() + output);
    });
    return true;
  }

  __device__ void store(const Args& args, unsigned layer, int first_row) const {
    const auto alpha = static_cast<Real>(args.alpha);
    const auto beta = static_cast<Real>(args.beta);
    const auto for_each_inside = [&](const Strides& strides, auto visit) {
      for_each([&](int i, int output) {
        const int vector = output / shape.rows();
        const int row = output % shape.rows();
        if (vector < args.vectors.count && row < args.matrix.count - first_row)
          visit(i,
                layer * strides.layer + vector * strides.vector + (first_row + row) * strides.row);
      });
    };
    // C may be D, so a load after a store would have to wait for it.
    Real c[count] = {};
    if (args.c != nullptr) {
      for_each_inside(args.c_strides, [&](int i, std::int64_t place) {
        c[i] = beta * read(static_cast<const Real*>(args.c) + place);
      });
    }
    for_each_inside(args.d_strides, [&](int i, std::int64_t place) {
      write(static_cast<Real*>(args.d) + place, alpha * at_[i] + c[i]);
    });
  }

 private:
  static constexpr int count = shape.own_outputs();

  template <class Visit>
  __device__ static void for_each(Visit visit) {
    if (threadIdx.x >= shape.outputs()) return;
#pragma unroll
    for (int i = 0; i < count; ++i) visit(i, static_cast<int>(threadIdx.x % threads + i * threads));
  }

  /// Loads a batch of parts before it adds any, so that their latencies overlap.
  template <class Load>
  __device__ void add_up(int parts, Load load) {
    constexpr int batch = shape.parts_at_once();
    for_each([&](int i, int /*output*/) { at_[i] = 0; });
#pragma unroll 1
    for (int first = 0; first < parts; first += batch) {
      Real loaded[count][batch];
      for_each([&](int i, int output) {
#pragma unroll
        for (int j = 0; j < batch; ++j)
          loaded[i][j] = first + j < parts ? load(first + j, output) : 0;
      });
      for_each([&](int i, int /*output*/) {
#pragma unroll
        for (int j = 0; j < batch; ++j) at_[i] += loaded[i][j];
      });
    }
  }

  Real at_[count];
};

}  // namespace matdyno::cuda::vectors
