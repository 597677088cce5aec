#include "backends/cuda/jit/module.hpp"

#include <cuda.h>
#include <fmt/format.h>

#include "core/shared_library.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

// The runtime can load a cubin only from CUDA 12.8 on.
const SharedLibrary& driver() {
  static const SharedLibrary library({"libcuda.so.1"});
  return library;
}

#define DRIVER(function) MATDYNO_SYMBOL(driver(), function)

void check(CUresult result, const char* doing) {
  if (result == CUDA_SUCCESS) return;
  const char* text = nullptr;
  DRIVER(cuGetErrorString)(result, &text);
  throw DeviceError(fmt::format("{}: {}", doing, text != nullptr ? text : "unknown error"));
}

int attribute(CUfunction function, CUfunction_attribute which) {
  int value = 0;
  check(DRIVER(cuFuncGetAttribute)(&value, which, function), "reading a kernel's attributes");
  return value;
}

}  // namespace

int Kernel::registers() const { return attribute(function_, CU_FUNC_ATTRIBUTE_NUM_REGS); }

int Kernel::max_threads() const {
  return attribute(function_, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
}

int Kernel::local_bytes() const { return attribute(function_, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES); }

void Kernel::allow_shared_bytes(int bytes) const {
  check(
      DRIVER(cuFuncSetAttribute)(function_, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, bytes),
      "raising a kernel's shared memory");
}

void Kernel::launch_with(Grid grid, CUstream stream, void* argument) const {
  static auto* const launch_kernel = DRIVER(cuLaunchKernel);
  check(launch_kernel(function_, grid.blocks, 1, 1, grid.threads, 1, 1, grid.shared_bytes, stream,
                      &argument, nullptr),
        "launching a probe");
}

Module::Module(const std::string& cubin) {
  CUmodule loaded = nullptr;
  check(DRIVER(cuModuleLoadData)(&loaded, cubin.data()), "loading compiled probes");
  module_.reset(loaded, DRIVER(cuModuleUnload));
}

Kernel Module::kernel(const std::string& name) const {
  CUfunction function = nullptr;
  check(DRIVER(cuModuleGetFunction)(&function, module_.get(), name.c_str()), name.c_str());
  return Kernel(function);
}

}  // namespace matdyno::cuda
