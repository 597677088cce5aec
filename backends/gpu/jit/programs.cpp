#include "backends/gpu/jit/programs.hpp"

#include <fmt/format.h>

namespace matdyno::gpu {

void Loaded::require_room_for(int warps) const {
  if (warps <= kernel.max_threads / lanes) return;
  const std::string because = warps > most_block_threads / lanes
                                  ? ""
                                  : fmt::format("at {} registers a thread, ", kernel.registers);
  const int threads = because.empty() ? most_block_threads : kernel.max_threads;
  throw Unsupported(fmt::format("{}a block holds at most {} warps", because, threads / lanes));
}

void Programs::start(const std::string& row, std::span<const int> ilps, const Generate& generate) {
  std::map<int, ProbeKernel> by_ilp;
  for (const int ilp : ilps) {
    try {
      if (!started_.contains({row, ilp})) by_ilp.emplace(ilp, generate(ilp));
    } catch (const Unsupported&) {
      continue;  // `load` gives the reason.
    }
  }
  if (!by_ilp.empty()) start_module(row, std::move(by_ilp));
}

void Programs::start_module(const std::string& row, std::map<int, ProbeKernel> by_ilp) {
  std::string source = by_ilp.begin()->second.prelude;
  for (auto& [ilp, kernel] : by_ilp) {
    source += std::exchange(kernel.text, {});
    std::string().swap(kernel.prelude);
  }
  const auto build = jit_.toolchain->start(std::move(source));
  for (const auto& [ilp, kernel] : by_ilp)
    started_[{row, ilp}] = {kernel, build, by_ilp.rbegin()->first};
}

Loaded Programs::load(const std::string& row, int ilp, const Generate& generate) {
  if (!started_.contains({row, ilp})) start_module(row, {{ilp, generate(ilp)}});
  const auto& [kernel, future, most_chains] = started_.at({row, ilp});
  const Build& build = future.get();
  Loaded loaded{.rounds = kernel.rounds,
                .lanes = kernel.lanes,
                .shared_bytes = kernel.shared_bytes,
                .most_chains = most_chains};
  if (!build.kernels.empty()) loaded.code = kernel.judge(build.kernels.at(kernel.name));
  if (loaded_ != &build) {
    module_ = jit_.driver->load(build.binary);
    loaded_ = &build;
  }
  loaded.kernel = module_(kernel.name);
  if (loaded.kernel.local_bytes > 0) throw Unsupported("the probe spills registers");
  loaded.code.registers = loaded.kernel.registers;
  return loaded;
}

}  // namespace matdyno::gpu
