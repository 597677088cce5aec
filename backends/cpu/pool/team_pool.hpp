#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>

#include "backends/cpu/pool/runs.hpp"
#include "backends/cpu/team.hpp"

namespace matdyno::cpu {

/// One pooling problem, cut into tiles of outputs for a team of threads.
class TeamPool {
 public:
  /// An empty `variant` is the widest instruction set. `team` must outlive this object.
  TeamPool(const PoolProblem& problem, std::string_view variant, Team& team);

  [[nodiscard]] const std::string& variant() const { return kernel_.name; }

  void run(const PoolOperands& operands) const;

 private:
  /// Images, then the outer, middle and inner axes.
  using Extents = std::array<std::int64_t, 4>;

  [[nodiscard]] std::int64_t tile_count() const;
  void run_tile(const PoolOperands& operands, std::int64_t index) const;

  PoolGeometry geometry_;
  PoolRunKernel kernel_;
  Team* team_;
  Extents outputs_;
  Extents tile_;
};

}  // namespace matdyno::cpu
