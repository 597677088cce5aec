#pragma once

#include "core/json.hpp"

// The CUDA worker's answers to what suites/instr/inspection.hpp describes. They need no GPU.

namespace matdyno::cuda {

Json instructions_service(const Json& arguments);

/// Probes of the catalogue's rows, and the kernels compiled into this program.
Json asm_service(const Json& arguments);

}  // namespace matdyno::cuda
