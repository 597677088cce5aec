#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/ptx.cuh"

// Stores straight from registers, for sums that lie along the output's rows in whole sectors.
//
// A `Map` says where a thread's sums go: they are `lines` × `runs` runs of `width` neighbours.
// `line(i)` and `place(j)` are the distances of a run from the thread's first, and `index(i, j, e)`
// is the sum that is its element e.
namespace matdyno::cuda::hopper {

template <class Element, int Width>
struct alignas(Width * sizeof(Element)) Run {
  Element at[Width];
};

/// Visits the runs of C or D that begin inside it, with the elements left to the end of the row.
template <class Map, class Element, class Visit>
__device__ void for_each_run(const Output& output, Element* data, const Strides& strides,
                             Corner first, Visit visit) {
  data += (first.layer * strides.layer) + (first.outer * strides.row) + first.inner;
  const int rows = output.rows - first.outer;
  const int cols = output.cols - first.inner;
#pragma unroll
  for (int i = 0; i < Map::lines; ++i) {
    Element* const line = data + (Map::line(i) * strides.row);
#pragma unroll
    for (int j = 0; j < Map::runs; ++j)
      visit(i, j, line + Map::place(j), Map::line(i) < rows ? cols - Map::place(j) : 0);
  }
}

/// With `Aligned`, each run is one vector, and wholly inside or outside.
template <class Map, class Element, bool Aligned, class Sum, int Count>
__device__ void store_directly(Sum (&sums)[Count], const Output& output, Corner first) {
  using Vector = Run<Element, Map::width>;
  // In a pass of its own, or C's loads would each wait for a store that might change them.
  if (output.c != nullptr) {
    const auto add = [&](int i, int j, const Element* from, int left) {
      Vector c{};
      if (Aligned && left > 0) c = *reinterpret_cast<const Vector*>(from);
#pragma unroll
      for (int e = 0; e < Map::width; ++e) {
        if (!Aligned && e < left) c.at[e] = from[e];
        Sum& sum = sums[Map::index(i, j, e)];
        sum = plus_beta_times(output, scaled(output, sum), c.at[e]);
      }
    };
    for_each_run<Map>(output, static_cast<const Element*>(output.c), output.c_strides, first, add);
  }
  const Sum factor = output.c != nullptr ? Sum{1} : scale_of<Sum>(output.alpha);
  const auto store = [&](int i, int j, Element* to, int left) {
    Vector d;
#pragma unroll
    for (int e = 0; e < Map::width; ++e) {
      d.at[e] = static_cast<Element>(factor * sums[Map::index(i, j, e)]);
      if (!Aligned && e < left) to[e] = d.at[e];
    }
    if (Aligned && left > 0) *reinterpret_cast<Vector*>(to) = d;
  };
  for_each_run<Map>(output, static_cast<Element*>(output.d), output.d_strides, first, store);
}

}  // namespace matdyno::cuda::hopper
