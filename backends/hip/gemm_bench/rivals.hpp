#pragma once

#include <array>
#include <cstddef>
#include <functional>

#include "backends/gpu/device/gpu_device.hpp"
#include "core/formats.hpp"
#include "suites/gemm/backend.hpp"

namespace matdyno::hip {

/// A library's kernels for a problem, the one that it would pick first. Throws `Unsupported` when
/// it has none.
using Rival = std::function<GemmKernels(const GemmProblem&)>;

// Both throw `Unsupported` when the library is missing now, or its headers were at the build.
Rival open_rocblas(gpu::GpuDevice& device);
Rival open_hipblaslt(gpu::GpuDevice& device);

/// What both libraries take by default on an MI300, and more than they do elsewhere.
constexpr std::size_t rival_workspace_bytes = 128 << 20;

/// alpha or beta, in the type of the sums.
struct Scalar {
  Scalar(double value, Type type) { store_element(bytes.data(), type, 0, value); }

  alignas(double) std::array<std::byte, sizeof(double)> bytes{};
};

/// A kernel that is a call and its description.
class RivalKernel final : public GemmKernel {
 public:
  RivalKernel(std::function<void(const GemmOperands&)> call, Json details)
      : call_(std::move(call)), details_(std::move(details)) {
    details_["workspace_bytes"] = rival_workspace_bytes;
  }

  void launch(const GemmOperands& operands) override { call_(operands); }
  [[nodiscard]] Json details() const override { return details_; }

 private:
  std::function<void(const GemmOperands&)> call_;
  Json details_;
};

}  // namespace matdyno::hip
