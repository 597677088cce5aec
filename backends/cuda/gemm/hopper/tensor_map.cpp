#include "backends/cuda/gemm/hopper/tensor_map.hpp"

#include <cudaTypedefs.h>
#include <cuda_runtime_api.h>

#include <array>
#include <cstdint>
#include <string>

#include "backends/cuda/gemm/status.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda::hopper {
namespace {

/// Asking the runtime for it keeps the driver's library off the link line.
PFN_cuTensorMapEncodeTiled_v12000 find_encoder() {
  void* function = nullptr;
  require_success(cudaGetDriverEntryPointByVersion("cuTensorMapEncodeTiled", &function, 12000,
                                                   cudaEnableDefault, nullptr),
                  "look up cuTensorMapEncodeTiled");
  if (function == nullptr) throw DeviceError("the driver lacks cuTensorMapEncodeTiled");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

CUtensorMapDataType plain_type(int bytes) {
  if (bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  return bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

CUtensorMapSwizzle swizzle_of(int line_bytes) {
  if (line_bytes == 32) return CU_TENSOR_MAP_SWIZZLE_32B;
  return line_bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B : CU_TENSOR_MAP_SWIZZLE_128B;
}

}  // namespace

CUtensorMap make_tensor_map(const void* data, const Matrix& matrix, Box box, bool round_to_tf32) {
  static const auto encode = find_encoder();

  const auto size = [](std::int64_t count) { return static_cast<cuuint64_t>(count); };
  // The stride of a dimension of one is never used, but the driver still checks it.
  const auto stride = [&](std::int64_t count, std::int64_t elements) {
    return size(count == 1 ? vector_bytes : elements * matrix.element_bytes);
  };
  const std::array sizes{size(matrix.inner), size(matrix.outer), size(matrix.layers)};
  const std::array strides{stride(matrix.outer, matrix.line_stride),
                           stride(matrix.layers, matrix.layer_stride)};
  const std::array box_sizes{static_cast<cuuint32_t>(box.inner), static_cast<cuuint32_t>(box.outer),
                             1U};
  const std::array steps{1U, 1U, 1U};

  CUtensorMap map{};
  const CUresult status = encode(
      &map, round_to_tf32 ? CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 : plain_type(matrix.element_bytes),
      sizes.size(), const_cast<void*>(data), sizes.data(), strides.data(), box_sizes.data(),
      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(box.inner * matrix.element_bytes),
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw DeviceError("cuTensorMapEncodeTiled failed with error " + std::to_string(status));
  }
  return map;
}

}  // namespace matdyno::cuda::hopper
