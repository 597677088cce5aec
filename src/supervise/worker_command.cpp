#include "supervise/worker_command.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

#include "base/text.hpp"
#include "base/toolkit.hpp"
#include "supervise/worker_process.hpp"

namespace matdyno {
namespace {

struct Runtime {
  std::string_view backend;
  Toolkit toolkit;
  std::string_view variable;
  std::string_view libraries;  ///< Sonames, between spaces. The worker links the first.
};

constexpr Runtime runtimes[]{
    {"hip", Toolkit::rocm, "ROCM_PATH", MATDYNO_HIP_SONAMES},
    {"sycl", Toolkit::oneapi, "ONEAPI_ROOT", MATDYNO_SYCL_SONAMES},
};

const Runtime* runtime_of(const std::string& backend) {
  const auto* found = std::ranges::find(runtimes, backend, &Runtime::backend);
  return found != std::end(runtimes) && !found->libraries.empty() ? found : nullptr;
}

/// Where containers and WSL mount NVIDIA's driver, which only the loader's cache may know.
std::vector<std::string> driver_folders() {
  for (const std::string folder : {"/usr/local/nvidia/lib64", "/usr/lib/wsl/lib"}) {
    if (access((folder + "/libcuda.so.1").c_str(), R_OK) == 0) return {folder};
  }
  return {};
}

/// One folder for each library, so that the parts of two releases do not mix.
std::vector<std::string> runtime_folders(const std::string& backend) {
  if (backend == "cuda") return driver_folders();
  std::vector<std::string> folders;
  const Runtime* runtime = runtime_of(backend);
  if (runtime == nullptr) return folders;
  for (const std::string_view name : split(runtime->libraries, ' ')) {
    const auto files = toolkit_libraries(runtime->toolkit, std::string(name));
    if (files.empty() && folders.empty()) break;
    if (files.empty()) continue;
    const std::string folder = files.front().parent_path();
    if (std::ranges::count(folders, folder) == 0) folders.push_back(folder);
  }
  return folders;
}

}  // namespace

std::vector<std::string> worker_command(const std::string& backend) {
  const std::string worker = worker_path(backend);
  std::vector<std::string> folders = runtime_folders(backend);
  if (folders.empty()) return {worker};
  if (const char* own = std::getenv("LD_LIBRARY_PATH"); own != nullptr && *own != 0)
    folders.insert(folders.begin(), own);
  // env would take a program whose path has a "=" for a variable.
  return {"/bin/sh", "-c", R"(export LD_LIBRARY_PATH="$1"; exec "$0")", worker, join(folders, ":")};
}

std::string missing_runtime(const std::string& backend, const std::string& complaint) {
  const Runtime* runtime = runtime_of(backend);
  if (runtime == nullptr || !runtime_folders(backend).empty())
    return fmt::format("a library that it links is missing ({})", trim(complaint));
  return fmt::format("{} was not found; {} names the installation that has it",
                     split(runtime->libraries, ' ').front(), runtime->variable);
}

}  // namespace matdyno
