#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "backends/cpu/pool/runs.hpp"
#include "backends/cpu/team.hpp"

namespace matdyno::cpu {

/// One pooling problem, shared among a team of threads.
class TeamPool {
 public:
  /// An empty `variant` is the widest instruction set. `team` must outlive this object.
  TeamPool(const PoolProblem& problem, std::string_view variant, Team& team);

  [[nodiscard]] const std::string& variant() const { return kernel_.name; }

  void run(const PoolOperands& operands) const;

 private:
  PoolGeometry geometry_;
  PoolRunKernel kernel_;
  Team* team_;
  std::int64_t chunk_positions_;
};

}  // namespace matdyno::cpu
