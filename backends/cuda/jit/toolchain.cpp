#include "backends/cuda/jit/toolchain.hpp"

#include <fmt/format.h>

#include "backends/cuda/jit/built_kernels.hpp"
#include "backends/cuda/jit/disassembly.hpp"
#include "backends/cuda/jit/nvrtc.hpp"

namespace matdyno::cuda {
namespace {

// Raise this when the cache's entries, the compiler's options or the analysis change.
constexpr int entry_version = 2;
// Each compiler holds about 100 MB, which bounds the threads on a large host.
constexpr std::size_t most_threads = 32;

class CudaToolchain final : public gpu::Toolchain {
 public:
  explicit CudaToolchain(Target target) : target_(target) {}

  [[nodiscard]] std::string target_name() const override { return target_.name(); }

  [[nodiscard]] std::shared_future<gpu::Build> start(std::string source) const override {
    static const DiskCache cache = DiskCache::from_environment();
    static gpu::Builder builder(most_threads);
    return builder.start(
        [text = std::move(source), target = target_] { return build(text, target, cache); });
  }

  [[nodiscard]] std::map<std::string, Listing> listings(const std::string& source) const override {
    const Compiled compiled = compile(source, target_);
    std::map<std::string, Listing> listings;
    for (const auto& [name, sass] : split_kernels(disassemble(compiled.cubin)))
      listings[name] = {.intermediate = ptx_entry(compiled.ptx, name), .machine = sass};
    return listings;
  }

  [[nodiscard]] KernelCode analyse(std::string_view sass) const override {
    return analyse_kernel(sass);
  }

  [[nodiscard]] std::vector<Listing> built_kernels(std::string_view pattern) const override {
    return built_kernel_listings(pattern, target_);
  }

 private:
  Target target_;
};

}  // namespace

gpu::Build build(const std::string& source, Target target, const DiskCache& cache) {
  const bool analysed = has_disassembler();
  const std::string key = fmt::format("{} nvrtc {} {} {}\n{}", entry_version, nvrtc_version(),
                                      target.name(), analysed, source);
  return gpu::cached_build(cache, key, [&] {
    gpu::Build result{.binary = compile(source, target).cubin};
    if (!analysed) return result;
    for (const auto& [name, sass] : split_kernels(disassemble(result.binary)))
      result.kernels[name] = analyse_kernel(sass);
    return result;
  });
}

std::unique_ptr<gpu::Toolchain> make_toolchain(Target target) {
  return std::make_unique<CudaToolchain>(target);
}

}  // namespace matdyno::cuda
