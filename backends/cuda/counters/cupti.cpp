#include "backends/cuda/counters/cupti.hpp"

#include <cuda.h>
#include <fmt/format.h>

#include "backends/cuda/device/toolkit.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {

const SharedLibrary& cupti() {
  static const SharedLibrary library = [] {
    // CUPTI opens these by their bare names, which finds them only if they are loaded already.
    for (const char* helper : {"libnvperf_host.so", "libnvperf_target.so"})
      load_toolkit_library(helper);
    return load_toolkit_library(fmt::format("libcupti.so.{}", CUDA_VERSION / 1000));
  }();
  return library;
}

void require_cupti_success(CUptiResult result, const char* function) {
  if (result == CUPTI_SUCCESS) return;
  if (result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES) {
    throw Unsupported(
        "the driver lets only administrators read counters. Run as root (in a container, with "
        "--cap-add SYS_ADMIN), or have 'options nvidia NVreg_RestrictProfilingToAdminUsers=0' put "
        "in a file under /etc/modprobe.d and the machine restarted");
  }
  if (result == CUPTI_ERROR_HARDWARE_BUSY ||
      result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED) {
    throw Unsupported(
        "another profiler holds the counters; if it is DCGM, 'dcgmi profile --pause' frees them");
  }
  const char* name = "an unknown error";
  MATDYNO_SYMBOL(cupti(), cuptiGetResultString)(result, &name);
  const std::string message = fmt::format("{} gave {}", function, name);
  for (const CUptiResult refusal :
       {CUPTI_ERROR_NOT_SUPPORTED, CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED,
        CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES,
        CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED, CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED,
        CUPTI_ERROR_MIG_DEVICE_NOT_SUPPORTED, CUPTI_ERROR_WSL_DEVICE_NOT_SUPPORTED}) {
    if (result == refusal) throw Unsupported("this device's counters cannot be read: " + message);
  }
  throw DeviceError(message);
}

}  // namespace matdyno::cuda
