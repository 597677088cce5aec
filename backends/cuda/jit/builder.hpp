#pragma once

#include <condition_variable>
#include <deque>
#include <future>
#include <map>
#include <mutex>
#include <string>
#include <thread>
#include <vector>

#include "backends/cuda/jit/disassembly.hpp"
#include "backends/cuda/jit/target.hpp"
#include "core/disk_cache.hpp"

namespace matdyno::cuda {

/// One source file, compiled and disassembled.
struct Build {
  std::string cubin;
  std::map<std::string, KernelCode> kernels;  ///< By name. Empty where there is no disassembler.
};

/// Takes the build from the cache, or makes and stores it. Throws what `compile` throws.
Build build(const std::string& source, Target target, const DiskCache& cache);

/// Runs builds in the background, in the order asked, on as many threads as the process has CPUs.
/// A build costs half a second however small it is, so put many kernels in one source.
class Builder {
 public:
  explicit Builder(DiskCache cache = DiskCache::from_environment());

  /// The process's own, which the suites share.
  static Builder& shared();

  /// `get()` on the result waits for the build and rethrows its error.
  std::shared_future<Build> start(std::string source, Target target);

 private:
  void work(const std::stop_token& stop);

  DiskCache cache_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  std::deque<std::packaged_task<Build()>> waiting_;
  std::vector<std::jthread> threads_;
};

}  // namespace matdyno::cuda
