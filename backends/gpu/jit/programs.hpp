#pragma once

#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "backends/gpu/jit/driver.hpp"
#include "backends/gpu/jit/toolchain.hpp"

namespace matdyno::gpu {

/// What runs generated code on one device.
struct Jit {
  std::unique_ptr<Toolchain> toolchain;
  std::unique_ptr<Driver> driver;
};

/// A kernel that is ready to run, and what its disassembly showed.
struct Loaded {
  Kernel kernel;
  ProbeCode code;
  int rounds = 0;
  int lanes = 0;
  int shared_bytes = 0;
  int most_chains = 0;  ///< Of any kernel in its module.

  /// Throws `Unsupported` unless a block can have so many warps.
  void require_room_for(int warps) const;
};

/// Rows' kernels, compiled in the background and loaded when they are needed. Those of a row make
/// one module, so that the cache serves any choice of rows.
class Programs {
 public:
  /// Throws `Unsupported` for a kernel that cannot exist.
  using Generate = std::function<ProbeKernel(int ilp)>;

  explicit Programs(const Jit& jit) : jit_(jit) {}

  /// Passes over the kernels that have been started, and those that cannot exist.
  void start(const std::string& row, std::span<const int> ilps, const Generate& generate);

  /// Throws `Unsupported` for a kernel that cannot exist, spills, or fails its `judge`.
  Loaded load(const std::string& row, int ilp, const Generate& generate);

  /// Another kernel of the module that was loaded last.
  [[nodiscard]] Kernel companion(const std::string& name) const { return module_(name); }

 private:
  struct Started {
    ProbeKernel kernel;  // Without its source.
    std::shared_future<Build> build;
    int most_chains = 0;
  };

  void start_module(const std::string& row, std::map<int, ProbeKernel> by_ilp);

  const Jit& jit_;
  std::map<std::pair<std::string, int>, Started> started_;  // By row and ILP.
  const Build* loaded_ = nullptr;
  Module module_;
};

}  // namespace matdyno::gpu
