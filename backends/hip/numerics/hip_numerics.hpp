#pragma once

#include <memory>
#include <string>
#include <vector>

#include "backends/gpu/numerics/gpu_numerics.hpp"
#include "backends/hip/instr/catalogue.hpp"

namespace matdyno::hip {

/// The target's matrix instructions. Those that no model can speak of are `unsupported`.
std::vector<Row> numerics_rows(const Target& target);

UnitRow unit_of(const Row& row);

// For a supported one of those: see backends/gpu/numerics/dot_operands.hpp.

gpu::DotLayout dot_layout(const Row& row);
std::string dot_prelude(const Row& row);
std::string dot_kernel(const Row& row, const std::string& name);

std::unique_ptr<NumericsBackend> make_numerics_backend(gpu::Jit jit, const Target& target);

}  // namespace matdyno::hip
