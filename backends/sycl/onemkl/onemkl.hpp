#pragma once

// The exports of the module that holds all our calls of oneMKL. The worker loads it at run time, so
// that it starts where oneMKL is missing.

#include "matdyno/gemm_problem.hpp"

extern "C" {

const char* matdyno_onemkl_version();

/// D = alpha·op(A)·op(B) + beta·D, on a `sycl::queue`. Throws `Unsupported` when oneMKL declines.
void matdyno_onemkl_gemm(void* queue, const matdyno::GemmProblem& problem,
                         const matdyno::GemmOperands& operands);
}
