#pragma once

#include <cuda_runtime_api.h>

#include <array>

#include "backends/cuda/gemm/status.hpp"

namespace matdyno::cuda::hopper {

/// A launch that may begin before the stream's previous kernel has ended. The kernel must call
/// `wait_for_earlier_kernels` before it touches global memory.
class EarlyLaunch {
 public:
  EarlyLaunch(dim3 grid, dim3 cluster, dim3 threads, int shared_bytes)
      : grid_(grid), threads_(threads), shared_bytes_(shared_bytes) {
    attributes_[0].id = cudaLaunchAttributeProgrammaticStreamSerialization;
    attributes_[0].val.programmaticStreamSerializationAllowed = 1;
    attributes_[1].id = cudaLaunchAttributeClusterDimension;
    attributes_[1].val.clusterDim = {cluster.x, cluster.y, cluster.z};
    attribute_count_ = cluster.x * cluster.y > 1 ? 2 : 1;
  }

  void run(const void* kernel, void** arguments, cudaStream_t stream) {
    const cudaLaunchConfig_t launch = config(stream);
    require_success(cudaLaunchKernelExC(&launch, kernel, arguments), "launch the GEMM");
  }

  /// How many of its clusters the device runs at once.
  int resident_clusters(const void* kernel) {
    const cudaLaunchConfig_t launch = config(nullptr);
    int clusters = 0;
    require_success(cudaOccupancyMaxActiveClusters(&clusters, kernel, &launch),
                    "count the device's clusters");
    return clusters;
  }

 private:
  cudaLaunchConfig_t config(cudaStream_t stream) {
    return {.gridDim = grid_,
            .blockDim = threads_,
            .dynamicSmemBytes = static_cast<size_t>(shared_bytes_),
            .stream = stream,
            .attrs = attributes_.data(),
            .numAttrs = attribute_count_};
  }

  dim3 grid_;
  dim3 threads_;
  int shared_bytes_;
  std::array<cudaLaunchAttribute, 2> attributes_{};
  unsigned attribute_count_;
};

}  // namespace matdyno::cuda::hopper
