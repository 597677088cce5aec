#pragma once

#include <memory>
#include <vector>

#include "backends/cuda/instr/catalogue.hpp"
#include "backends/gpu/numerics/gpu_numerics.hpp"

namespace matdyno::cuda {

/// The catalogue's matrix instructions, and the `.satfinite` forms of its dense int8 ones.
const std::vector<Row>& numerics_rows();

std::unique_ptr<NumericsBackend> make_numerics_backend(gpu::Jit jit, Target target);

}  // namespace matdyno::cuda
