#include <algorithm>
#include <optional>
#include <type_traits>

#include "backends/cpu/gemm/rival.hpp"
#include "backends/cpu/libraries/blas.hpp"
#include "core/gemm_layout.hpp"

namespace matdyno::cpu {
namespace {

// From the CBLAS standard.
constexpr int row_major = 101, as_stored = 111, transposed = 112;

template <typename T>
class BlasKernel final : public GemmKernel {
 public:
  static constexpr bool is_double = std::is_same_v<T, double>;
  static constexpr const char* single_name = is_double ? "cblas_dgemm" : "cblas_sgemm";
  static constexpr const char* batch_name =
      is_double ? "cblas_dgemm_batch_strided" : "cblas_sgemm_batch_strided";

  using Single = void(int, int, int, int, int, int, T, const T*, int, const T*, int, T, T*, int);
  using Batched = void(int, int, int, int, int, int, T, const T*, int, int, const T*, int, int, T,
                       T*, int, int, int);

  /// Without `batched`, a batch is one call for each matrix.
  BlasKernel(const Blas& blas, const GemmProblem& problem, Batched* batched)
      : blas_(blas),
        problem_(problem),
        single_(blas.library.get<Single>(single_name)),
        batched_(batched) {}

  void launch(const GemmOperands& operands) override {
    const GemmProblem& p = problem_;
    copy_c_to_d(p, operands);
    const int op_a = a_is_k_major(p.layout) ? as_stored : transposed;
    const int op_b = b_is_k_major(p.layout) ? transposed : as_stored;
    const auto* a = static_cast<const T*>(operands.a);
    const auto* b = static_cast<const T*>(operands.b);
    auto* d = static_cast<T*>(operands.d);
    if (batched_ != nullptr) {
      return batched_(row_major, op_a, op_b, p.m, p.n, p.k, p.alpha, a, p.lda, p.stride_a, b, p.ldb,
                      p.stride_b, p.beta, d, p.ldd, p.stride_d, p.batch);
    }
    for (std::int64_t i = 0; i < p.batch; ++i) {
      single_(row_major, op_a, op_b, p.m, p.n, p.k, p.alpha, a + i * p.stride_a, p.lda,
              b + i * p.stride_b, p.ldb, p.beta, d + i * p.stride_d, p.ldd);
    }
  }

  [[nodiscard]] Json details() const override {
    const std::string function = batched_ != nullptr ? batch_name : single_name;
    return {{"library", blas_.name},
            {"library_version", blas_.version},
            {"algorithm", blas_.kernels.empty() ? function : function + ", " + blas_.kernels},
            {"threads", blas_.threads}};
  }

 private:
  const Blas& blas_;
  GemmProblem problem_;
  Single* single_;
  Batched* batched_;
};

/// The batched call takes its strides as `int`, and wants whole matrices between them.
bool suits_batched_call(const GemmProblem& p) {
  const auto fits = [](const MatrixExtent& matrix) {
    return matrix.stride >= matrix.rows * matrix.leading &&
           matrix.stride * matrix.batch <= max_gemm_size;
  };
  return p.batch > 1 && fits(extent_of_a(p)) && fits(extent_of_b(p)) && fits(extent_of_d(p));
}

template <typename T>
GemmKernels kernels_of(const Blas& blas, const GemmProblem& problem) {
  using Kernel = BlasKernel<T>;
  GemmKernels kernels;
  kernels.push_back(std::make_unique<Kernel>(blas, problem, nullptr));
  if (blas.takes_batches && suits_batched_call(problem)) {
    auto* batched = blas.library.get<typename Kernel::Batched>(Kernel::batch_name);
    kernels.push_back(std::make_unique<Kernel>(blas, problem, batched));
  }
  return kernels;
}

class BlasRival final : public Rival {
 public:
  using Load = Blas(const Team&);

  BlasRival(const Team& team, Load* load) : team_(team), load_(load) {}

  GemmKernels kernels(const GemmProblem& problem) override {
    if (problem.input != Type::fp64 && problem.input != Type::fp32) return {};
    if (!blas_) blas_ = load_(team_);
    return problem.input == Type::fp64 ? kernels_of<double>(*blas_, problem)
                                       : kernels_of<float>(*blas_, problem);
  }

 private:
  const Team& team_;
  Load* load_;
  std::optional<Blas> blas_;
};

}  // namespace

std::unique_ptr<Rival> openblas_rival(const Team& team) {
  return std::make_unique<BlasRival>(team, load_openblas);
}

std::unique_ptr<Rival> mkl_rival(const Team& team) {
  return std::make_unique<BlasRival>(team, load_mkl);
}

}  // namespace matdyno::cpu
