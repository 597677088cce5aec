#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/facet.hpp"
#include "base/json.hpp"
#include "matdyno/pool_problem.hpp"
#include "race/worker/operand.hpp"

namespace matdyno {

/// One way to solve one problem.
struct PoolKernel {
  std::function<void(const PoolOperands&)> launch;
  /// Fields for the record: `library` and `library_version` for a vendor's, `variant` for ours.
  Json details;
  /// If one of ours sums averages in another order than the reference: the most additions that a
  /// tap goes through, which bounds the error.
  int summing_depth = 0;
  const Workspace* workspace = nullptr;  ///< It lasts as long as `launch`.
};

class PoolBackend : public Facet {
 public:
  static constexpr std::string_view purpose = "pooling";

  /// The names of our own kernels for `problem`, the default first.
  virtual std::vector<std::string> variants(const PoolProblem& problem) = 0;

  /// `variant` is one of `variants(problem)`.
  virtual PoolKernel own_kernel(const PoolProblem& problem, const std::string& variant) = 0;

  /// Every algorithm worth timing; the suite keeps the fastest. Throws `Unsupported` when the
  /// library is missing, lacks the mode, or defines the edges otherwise.
  virtual std::vector<PoolKernel> vendor_kernels(const PoolProblem& problem) = 0;
};

}  // namespace matdyno
