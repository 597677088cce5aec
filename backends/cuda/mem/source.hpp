#pragma once

#include <string>

#include "backends/cuda/jit/disassembly.hpp"
#include "backends/cuda/mem/catalogue.hpp"
#include "backends/gpu/mem/memory_probes.hpp"

namespace matdyno::cuda::mem {

/// One kernel, and what its timed loop must hold.
struct Loop {
  std::string kernel;
  std::string_view opcode;
  int rounds = 0;
  int ilp = 1;
};

Loop loop_of(const Row& row, int ilp);
Loop loop_of(gpu::mem::SetKernel which);

/// CUDA C++ for NVRTC: what the row's kernels need, and one of them.
std::string instruction_prelude(const Row& row);
std::string instruction_kernel(const Row& row, int ilp);

/// All the kernels of the working sets.
std::string set_source();

/// Throws `Unsupported` for code that spills or has lost some of its accesses.
ProbeCode judge(const Loop& loop, const KernelCode& code);

}  // namespace matdyno::cuda::mem
