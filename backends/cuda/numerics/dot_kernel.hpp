#pragma once

#include <string>

#include "backends/cuda/instr/catalogue.hpp"

// A kernel that gives each block one dot product. All rows of A hold a, and all columns of B hold
// b, so every element of D is the answer, and only the place of each k in a fragment matters. The
// element that is stored moves with the block's number, so that all of them get tested.

namespace matdyno::cuda {

/// It runs with `row.threads()` threads in a block.
inline constexpr const char* dot_kernel_name = "dots";

struct DotArguments {
  const void* a;
  const void* b;
  const void* c;
  void* d;
  int steps;  ///< How many instructions each dot product chains.
};

/// The words that one instruction's a or b takes in the kernel's input, padding included.
int a_words(const Row& row);
int b_words(const Row& row);

std::string dot_kernel_source(const Row& row);

}  // namespace matdyno::cuda
