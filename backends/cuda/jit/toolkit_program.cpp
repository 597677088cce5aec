#include "backends/cuda/jit/toolkit_program.hpp"

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>
#include <optional>
#include <system_error>

#include "core/process.hpp"
#include "core/text.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

std::optional<std::string> find_program(const std::string& name) {
  const char* path = std::getenv("PATH");
  const auto folders = fmt::format("{}:{}", MATDYNO_CUDA_PROGRAMS, path != nullptr ? path : "");
  for (const std::string_view folder : split(folders, ':')) {
    std::string file = fmt::format("{}/{}", folder, name);
    if (folder.starts_with('/') && access(file.c_str(), X_OK) == 0) return file;
  }
  return std::nullopt;
}

}  // namespace

MemoryFile::MemoryFile(std::string_view content) : file_(memfd_create("matdyno", 0)) {
  if (write(file_.get(), content.data(), content.size()) != std::ssize(content)) {
    throw std::system_error(errno, std::generic_category(), "cannot keep a file in memory");
  }
}

bool has_toolkit_program(const std::string& name) { return find_program(name).has_value(); }

std::string run_toolkit_program(const std::string& name, std::vector<std::string> arguments) {
  constexpr double timeout_s = 300;
  const auto program = find_program(name);
  if (!program) {
    throw Unsupported(fmt::format("the CUDA toolkit's {} is not on the PATH", name));
  }
  arguments.insert(arguments.begin(), *program);
  ProgramResult result = run_program(arguments, timeout_s);
  if (!result.status.succeeded()) {
    throw DeviceError(
        fmt::format("{} {}: {}", name, result.status.describe(), trim(result.errors)));
  }
  return std::move(result.output);
}

}  // namespace matdyno::cuda
