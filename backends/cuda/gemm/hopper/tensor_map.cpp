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
  const char* const name = "cuTensorMapEncodeTiled";
#if CUDART_VERSION >= 12050
  const cudaError_t status =
      cudaGetDriverEntryPointByVersion(name, &function, 12000, cudaEnableDefault, nullptr);
#else
  const cudaError_t status = cudaGetDriverEntryPoint(name, &function, cudaEnableDefault, nullptr);
#endif
  require_success(status, "look up cuTensorMapEncodeTiled");
  if (function == nullptr) throw DeviceError("the driver lacks cuTensorMapEncodeTiled");
  return reinterpret_cast<PFN_cuTensorMapEncodeTiled_v12000>(function);
}

CUtensorMapDataType plain_type(int bytes) {
  if (bytes == 1) return CU_TENSOR_MAP_DATA_TYPE_UINT8;
  if (bytes == 8) return CU_TENSOR_MAP_DATA_TYPE_UINT64;
  return bytes == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16 : CU_TENSOR_MAP_DATA_TYPE_UINT32;
}

CUtensorMapSwizzle swizzle_of(int bytes) {
  if (bytes == 0) return CU_TENSOR_MAP_SWIZZLE_NONE;
  if (bytes == 32) return CU_TENSOR_MAP_SWIZZLE_32B;
  return bytes == 64 ? CU_TENSOR_MAP_SWIZZLE_64B : CU_TENSOR_MAP_SWIZZLE_128B;
}

Matrix matrix_of(const Output& output, const Strides& strides, std::int64_t layers) {
  return {.element_bytes = size_of(output.type),
          .inner = output.cols,
          .outer = output.rows,
          .layers = layers,
          .line_stride = strides.row,
          .layer_stride = strides.layer};
}

bool suits_tma(const Output& output, std::int64_t layers) {
  const auto suits = [&](const void* data, const Strides& strides) {
    return is_aligned(data) && strides.col == 1 &&
           matrix_of(output, strides, layers).has_aligned_lines();
  };
  return std::int64_t{output.cols} * size_of(output.type) % vector_bytes == 0 &&
         suits(output.d, output.d_strides) &&
         (output.c == nullptr || suits(output.c, output.c_strides));
}

CUtensorMap make_store_map(const void* data, const Matrix& matrix, int inner, int outer) {
  return make_tensor_map(data, matrix, {inner, outer, inner * matrix.element_bytes}, false);
}

}  // namespace

bool is_aligned(const void* pointer) {
  return reinterpret_cast<std::uintptr_t>(pointer) % vector_bytes == 0;
}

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
      steps.data(), CU_TENSOR_MAP_INTERLEAVE_NONE, swizzle_of(box.swizzle),
      CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    throw DeviceError("cuTensorMapEncodeTiled failed with error " + std::to_string(status));
  }
  return map;
}

void set_output(Params& params, const Output& output, std::int64_t layers, Tile tile,
                bool may_stage_transposed) {
  params.output = output;
  params.output_is_aligned = suits_tma(output, layers);
  params.transpose_is_aligned = !params.output_is_aligned && suits_tma(transposed(output), layers);
  params.stages_transposed = params.transpose_is_aligned && may_stage_transposed;
  if (params.stages_transposed) {
    const Matrix matrix = matrix_of(transposed(output), transposed(output).d_strides, layers);
    params.output_map = make_store_map(output.d, matrix, warp_rows, tile.chunk_cols(2));
  }
  if (!params.output_is_aligned || tile.is_wide()) return;
  const Matrix matrix = matrix_of(output, output.d_strides, layers);
  params.output_map =
      make_store_map(output.d, matrix, tile.chunk_cols(matrix.element_bytes), warp_rows);
}

}  // namespace matdyno::cuda::hopper
