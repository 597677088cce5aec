#pragma once

#include <span>
#include <string>

#include "backends/cuda/jit/disassembly.hpp"
#include "backends/cuda/mem/catalogue.hpp"

namespace matdyno::cuda::mem {

/// One kernel, and what its timed loop must hold.
struct Loop {
  std::string kernel;
  std::string_view opcode;
  int rounds = 0;
  int ilp = 1;
};

Loop loop_of(const Row& row, int ilp);
Loop loop_of(MemoryTest test);
/// The other kernel of `read`; that of `loop_of` goes past L1.
Loop read_through_l1();

/// CUDA C++ for NVRTC: the row's kernels for these ILPs.
std::string instruction_source(const Row& row, std::span<const int> ilps);

/// All the kernels of the working sets.
std::string set_source();

/// Throws `Unsupported` for code that spills or has lost some of its accesses.
ProbeCode judge(const Loop& loop, const KernelCode& code);

}  // namespace matdyno::cuda::mem
