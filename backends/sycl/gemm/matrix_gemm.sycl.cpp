#include "backends/sycl/gemm/matrix_gemm.hpp"

namespace matdyno::intel {

void launch_matrix_gemm(Queue& queue, int columns, const GemmProblem& problem,
                        const GemmOperands& operands) {
  with_joint_matrix_unit(problem.input, columns,
                         [&]<class Unit> { MatrixGemm<Unit>::launch(queue, problem, operands); });
}

}  // namespace matdyno::intel
