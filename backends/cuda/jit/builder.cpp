#include "backends/cuda/jit/builder.hpp"

#include <fmt/format.h>
#include <sched.h>

#include <sstream>

#include "backends/cuda/jit/nvrtc.hpp"

namespace matdyno::cuda {
namespace {

// Raise this when the entries, the compiler's options or the analysis change.
constexpr int entry_version = 2;

// An entry is a line for each list of opcodes of each kernel, an empty line, then the cubin.
std::string to_entry(const Build& build) {
  std::string entry;
  for (const auto& [name, code] : build.kernels) {
    entry += name + '\n';
    for (const Opcodes* list : {&code.all, &code.loop, &code.called}) {
      for (const auto& [opcode, count] : *list) entry += fmt::format("{} {} ", opcode, count);
      entry += '\n';
    }
  }
  return entry + '\n' + build.cubin;
}

Build from_entry(const std::string& entry) {
  Build build;
  std::istringstream lines(entry);
  for (std::string line; std::getline(lines, line) && !line.empty();) {
    KernelCode& code = build.kernels[line];
    for (Opcodes* list : {&code.all, &code.loop, &code.called}) {
      std::getline(lines, line);
      std::istringstream words(line);
      for (std::string opcode; words >> opcode;) words >> (*list)[opcode];
    }
  }
  build.cubin = entry.substr(static_cast<std::size_t>(lines.tellg()));
  return build;
}

std::size_t own_cpu_count() {
  cpu_set_t cpus;
  if (sched_getaffinity(0, sizeof cpus, &cpus) != 0) return 1;
  return static_cast<std::size_t>(CPU_COUNT(&cpus));
}

}  // namespace

Build build(const std::string& source, Target target, const DiskCache& cache) {
  const bool analysed = has_disassembler();
  const std::string key = fmt::format("{} nvrtc {} {} {}\n{}", entry_version, nvrtc_version(),
                                      target.name(), analysed, source);
  if (const auto entry = cache.find(key)) return from_entry(*entry);

  Build result{.cubin = compile(source, target).cubin, .kernels = {}};
  if (analysed) {
    for (const auto& [name, sass] : split_kernels(disassemble(result.cubin))) {
      result.kernels[name] = analyse_kernel(sass);
    }
  }
  cache.store(key, to_entry(result));
  return result;
}

Builder::Builder(DiskCache cache) : cache_(std::move(cache)) {}

Builder& Builder::shared() {
  static Builder builder;
  return builder;
}

std::shared_future<Build> Builder::start(std::string source, Target target) {
  // Each compiler holds about 100 MB, which bounds the threads on a large host.
  constexpr std::size_t most_threads = 32;
  std::packaged_task<Build()> task(
      [this, source = std::move(source), target] { return build(source, target, cache_); });
  auto result = task.get_future().share();
  const std::scoped_lock lock(mutex_);
  waiting_.push_back(std::move(task));
  if (threads_.size() < std::min(own_cpu_count(), most_threads)) {
    threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
  }
  wake_.notify_one();
  return result;
}

void Builder::work(const std::stop_token& stop) {
  while (true) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, stop, [this] { return !waiting_.empty(); });
    if (stop.stop_requested()) return;
    auto task = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    task();
  }
}

}  // namespace matdyno::cuda
