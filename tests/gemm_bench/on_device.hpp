#pragma once

#include <gtest/gtest.h>

#include <string>

#include "suites/gemm/backend.hpp"

namespace matdyno::testing {

/// Runs once for "cpu" and once for "cuda:0", and skips where that device is missing.
class OnDevice : public ::testing::TestWithParam<std::string> {
 public:
  static auto ids() { return ::testing::Values("cpu", "cuda:0"); }
  static std::string name(const ::testing::TestParamInfo<std::string>& test) {
    return test.param.substr(0, test.param.find(':'));
  }

 protected:
  void SetUp() override;

  static bool on_gpu() { return GetParam() != "cpu"; }

  /// Ours where there is one, else a vendor's; null where there is neither.
  std::unique_ptr<GemmKernel> kernel_for(const GemmProblem& problem);

  std::unique_ptr<Device> device_;
};

}  // namespace matdyno::testing
