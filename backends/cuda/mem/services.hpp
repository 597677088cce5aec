#pragma once

#include "core/json.hpp"

// The CUDA worker's answers about the memory probes. They need no GPU.

namespace matdyno::cuda {

/// See `list_memory_rows`.
Json memory_probes_service(const Json& arguments);

/// `asm_service`, and the memory probes for the patterns that fit no arithmetic instruction.
Json asm_with_memory_service(const Json& arguments);

}  // namespace matdyno::cuda
