#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "matdyno/pool_problem.hpp"

namespace matdyno::cpu {

/// The instruction sets that pooling is compiled for and this CPU has, the widest first.
std::vector<std::string> pool_variants();

/// matdyno's pooling for one problem. It owns its threads.
class Pool {
 public:
  virtual ~Pool() = default;

  [[nodiscard]] virtual std::string variant() const = 0;

  /// Returns when the output is written. One thread at a time may call it.
  virtual void run(const PoolOperands& operands) = 0;
};

/// Plans `problem` with the widest instruction set unless `variant` names one, and with a thread on
/// each core that the caller may use, but at most `max_threads` if that is above 0.
/// Throws `InputError`.
std::unique_ptr<Pool> plan_pool(const PoolProblem& problem, std::string_view variant = {},
                                int max_threads = 0);

}  // namespace matdyno::cpu
