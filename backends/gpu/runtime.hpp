#pragma once

// The runtime of the back end that is being compiled. HIP's calls are CUDA's with another prefix.

#include <string>

#include "matdyno/error.hpp"

#ifdef __HIP_PLATFORM_AMD__
#ifdef __HIP__
#include <hip/hip_runtime.h>
#else
#include <hip/hip_runtime_api.h>
#endif
#define MATDYNO_GPU(name) hip##name
#else
#include <cuda_runtime_api.h>
#define MATDYNO_GPU(name) cuda##name
#endif

namespace matdyno::gpu {

using Stream = MATDYNO_GPU(Stream_t);

inline void require_success(MATDYNO_GPU(Error_t) status, const char* action) {
  if (status == MATDYNO_GPU(Success)) return;
  throw DeviceError(std::string("cannot ") + action + ": " + MATDYNO_GPU(GetErrorString)(status));
}

inline void require_launched() { require_success(MATDYNO_GPU(GetLastError)(), "launch a kernel"); }

#if defined(__HIP__) || defined(__CUDACC__)
/// The caller asks the runtime for errors.
template <class... Parameters, class... Arguments>
void launch(void (*kernel)(Parameters...), dim3 grid, dim3 block, int shared_bytes, Stream stream,
            const Arguments&... arguments) {
#ifdef __HIP__
  hipLaunchKernelGGL(kernel, grid, block, shared_bytes, stream, arguments...);
#else
  // clang-format off
  kernel<<<grid, block, shared_bytes, stream>>>(arguments...);
  // clang-format on
#endif
}
#endif

}  // namespace matdyno::gpu
