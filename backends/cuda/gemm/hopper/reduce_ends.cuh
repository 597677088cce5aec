#pragma once

#include <cstdint>

#include "backends/cuda/gemm/hopper/elements.cuh"
#include "backends/cuda/gemm/hopper/ptx.cuh"
#include "backends/gpu/gemm/activation.cuh"
#include "backends/gpu/gemm/elements.cuh"
#include "backends/gpu/gemm/tiled_args.hpp"

// How the kernel that adds up splits turns a quad of totals into elements of D.
namespace matdyno::cuda::hopper {

using gpu::Quad;

template <class Element>
__device__ const Element* c_at(const Output& output, Corner corner) {
  return static_cast<const Element*>(output.c) +
         output.c_strides.at(corner.layer, corner.outer, corner.inner);
}

/// Stores those of the four that lie inside D.
template <class Element, class Value>
__device__ void store_in_d(const Output& output, Corner corner, const Quad<Value>& values) {
  Quad<Element> elements;
#pragma unroll
  for (int j = 0; j < 4; ++j) elements.at[j] = static_cast<Element>(values.at[j]);
  Element* d = static_cast<Element*>(output.d) +
               output.d_strides.at(corner.layer, corner.outer, corner.inner);
  const int count = output.cols - corner.inner;
  if (count >= 4 && reinterpret_cast<std::uintptr_t>(d) % alignof(Quad<Element>) == 0) {
    gpu::store_quad(d, elements);
  } else {
    gpu::scatter_quad(d, elements, count);
  }
}

template <class Sum>
struct PlainEnd {
  __device__ PlainEnd(const gpu::TiledLayer& /*layer*/, const Output& /*output*/,
                      Corner /*corner*/) {}

  __device__ static int column_of(int quad, const gpu::TiledLayer& /*layer*/) { return 4 * quad; }

  __device__ void store(Quad<Sum> sums, const Output& output, Corner corner, bool stores) const {
    if (!stores) return;
    with_element<Sum>(output.type, [&]<class Element>(Element) {
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        sums.at[j] = scaled(output, sums.at[j]);
        if (output.c != nullptr && corner.inner + j < output.cols)
          sums.at[j] = plus_beta_times(output, sums.at[j], c_at<Element>(output, corner)[j]);
      }
      store_in_d<Element>(output, corner, sums);
    });
  }
};

/// It asks for its scales, bias and C before the sums, and uses them after.
template <class Sum>
class LayerEnd {
  using Real = decltype(gpu::real_value(Sum{}));

 public:
  /// Columns past the edge stand in for the last one.
  __device__ LayerEnd(const gpu::TiledLayer& layer, const Output& output, Corner corner)
      : activation_(layer.activation) {
    const auto column = [&](int j) { return min(corner.inner + j, layer.n - 1); };
    if (layer.of_a.data != nullptr) {
      of_row_ = *layer.of_a.address(corner.layer, corner.outer);
#pragma unroll
      for (int j = 0; j < 4; ++j) of_cols_.at[j] = *layer.of_b.address(corner.layer, column(j));
    }
    with_element<Real>(output.type, [&]<class Element>(Element) {
      const auto load = [&](Quad<Real>& to, const Element* line) {
#pragma unroll
        for (int j = 0; j < 4; ++j) memcpy(&to.at[j], line + column(j), sizeof(Element));
      };
      if (layer.bias != nullptr)
        load(bias_,
             static_cast<const Element*>(layer.bias) + (std::int64_t{corner.layer} * layer.n));
      if (output.c != nullptr) load(c_, c_at<Element>(output, {0, corner.outer, corner.layer}));
    });
  }

  /// With SwiGLU, neighbouring lanes have a quad of gates and the quad that it multiplies.
  __device__ static int column_of(int quad, const gpu::TiledLayer& layer) {
    if (layer.activation != Activation::swiglu) return 4 * quad;
    return (quad / 2 * 4) + (quad % 2 * (layer.n / 2));
  }

  /// Called by the whole warp.
  __device__ void store(const Quad<Sum>& sums, const Output& output, Corner corner,
                        bool stores) const {
    with_element<Real>(output.type, [&]<class Element>(Element) {
      const auto element_in = [](Real bits) {
        Element element;
        memcpy(static_cast<void*>(&element), &bits, sizeof element);
        return element;
      };
      Quad<Real> values;
#pragma unroll
      for (int j = 0; j < 4; ++j) {
        const Real product =
            scaled(output, gpu::real_value(sums.at[j])) * (of_row_ * of_cols_.at[j]);
        const Real x = plus_beta_times(output, product, element_in(c_.at[j])) +
                       static_cast<Real>(element_in(bias_.at[j]));
        values.at[j] = gpu::activated(x, activation_);
        if (activation_ == Activation::swiglu) values.at[j] *= __shfl_xor_sync(~0U, x, 1);
      }
      if (stores && corner.inner < output.cols) store_in_d<Element>(output, corner, values);
    });
  }

 private:
  Activation activation_;
  float of_row_ = 1;
  Quad<float> of_cols_{1, 1, 1, 1};
  /// Each holds an element's bits, since converting them would wait for the load.
  Quad<Real> bias_{}, c_{};
};

}  // namespace matdyno::cuda::hopper
