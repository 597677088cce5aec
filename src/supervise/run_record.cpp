#include "supervise/run_record.hpp"

#include <sys/utsname.h>

#include <array>
#include <cstdlib>
#include <ctime>

namespace matdyno {
namespace {

// Named one by one, because a results file is shared and the environment may hold secrets.
constexpr std::array recorded_variables{
    "NVIDIA_TF32_OVERRIDE",
    "CUBLAS_EMULATE_SINGLE_PRECISION",
    "CUBLAS_EMULATE_DOUBLE_PRECISION",
    "CUBLAS_EMULATION_STRATEGY",
    "CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT",
    "CUBLAS_WORKSPACE_CONFIG",
    "CUDA_VISIBLE_DEVICES",
    "CUDA_DEVICE_ORDER",
    "CUDA_MODULE_LOADING",
    "CUDA_LAUNCH_BLOCKING",
    "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE",
    "HIP_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HSA_OVERRIDE_GFX_VERSION",
    "HSA_XNACK",
    "HSA_CU_MASK",
    "HIP_FORCE_DEV_KERNARG",
    "ROCBLAS_USE_HIPBLASLT",
    "ROCBLAS_INTERNAL_FP16_ALT_IMPL",
    "HIPBLASLT_ALLOW_TF32",
    "HIPBLASLT_OVERRIDE_COMPUTE_TYPE_XF32",
    "ONEAPI_DEVICE_SELECTOR",
    "ZE_AFFINITY_MASK",
    "ZE_FLAT_DEVICE_HIERARCHY",
    "OPENBLAS_CORETYPE",
    "OPENBLAS_NUM_THREADS",
    "OMP_NUM_THREADS",
    "ONEDNN_DEFAULT_FPMATH_MODE",
    "DNNL_DEFAULT_FPMATH_MODE",
    "ONEDNN_MAX_CPU_ISA",
    "MKL_ENABLE_INSTRUCTIONS",
    "MKL_CBWR",
    "DNNL_MAX_CPU_ISA",
    "MKL_BLAS_COMPUTE_MODE",
};

std::string utc_now() {
  const std::time_t now = std::time(nullptr);
  std::array<char, 32> text{};
  std::strftime(text.data(), text.size(), "%FT%TZ", std::gmtime(&now));
  return text.data();
}

}  // namespace

RunRecord make_run_record(std::vector<std::string> command, std::uint64_t seed,
                          std::vector<DeviceInfo> devices) {
  utsname system{};
  uname(&system);
  RunRecord run{.version = build_version(),
                .commit = build_commit(),
                .host = system.nodename,
                .started = utc_now(),
                .command = std::move(command),
                .seed = seed,
                .devices = std::move(devices)};
  for (const char* name : recorded_variables) {
    if (const char* value = std::getenv(name)) run.environment[name] = value;
  }
  return run;
}

}  // namespace matdyno
