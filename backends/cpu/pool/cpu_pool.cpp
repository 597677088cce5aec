#include "matdyno/cpu_pool.hpp"

#include "backends/cpu/pool/team_pool.hpp"
#include "backends/cpu/topology.hpp"

namespace matdyno::cpu {
namespace {

class PoolWithTeam final : public Pool {
 public:
  PoolWithTeam(const PoolProblem& problem, std::string_view variant, std::vector<int> cpus)
      : team_(std::move(cpus)), pool_(problem, variant, team_) {}

  [[nodiscard]] std::string variant() const override { return pool_.variant(); }
  void run(const PoolOperands& operands) override { pool_.run(operands); }

 private:
  Team team_;
  TeamPool pool_;
};

}  // namespace

std::vector<std::string> pool_variants() {
  std::vector<std::string> names;
  for (const PoolRunKernel& kernel : pool_run_kernels()) names.push_back(kernel.name);
  return names;
}

std::unique_ptr<Pool> plan_pool(const PoolProblem& problem, std::string_view variant,
                                int max_threads) {
  std::vector<int> cpus = read_topology().core_cpus;
  if (max_threads > 0 && max_threads < std::ssize(cpus)) cpus.resize(max_threads);
  return std::make_unique<PoolWithTeam>(problem, variant, std::move(cpus));
}

}  // namespace matdyno::cpu
