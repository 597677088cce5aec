#pragma once

#include <memory>
#include <vector>

#include "backends/cuda/instr/catalogue.hpp"
#include "suites/numerics/backend.hpp"

struct CUstream_st;

namespace matdyno::cuda {

/// The catalogue's matrix instructions, and the `.satfinite` forms of its dense int8 ones.
const std::vector<Row>& numerics_rows();

/// `stream` is the one on which `device` orders its work.
std::unique_ptr<NumericsBackend> make_numerics_backend(Device& device, CUstream_st* stream,
                                                       Target target);

}  // namespace matdyno::cuda
