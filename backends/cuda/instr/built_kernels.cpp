#include "backends/cuda/instr/built_kernels.hpp"

#include <cxxabi.h>
#include <fmt/core.h>
#include <fnmatch.h>

#include <filesystem>
#include <map>
#include <memory>
#include <set>

#include "backends/cuda/jit/toolkit_program.hpp"
#include "core/text.hpp"
#include "matdyno/error.hpp"

namespace matdyno::cuda {
namespace {

std::string dump(std::vector<std::string> arguments) {
  arguments.push_back(std::filesystem::read_symlink("/proc/self/exe"));
  return run_toolkit_program("cuobjdump", std::move(arguments));
}

std::string demangled(const std::string& symbol) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : symbol;
}

// By architecture, from lines such as "SASS text section 1 : x-_Z4fillPf.sm_90a.elf.bin".
std::map<std::string, std::set<std::string>> built_symbols() {
  std::map<std::string, std::set<std::string>> symbols;
  const std::string list = dump({"--list-text"});
  for (const std::string_view line : split(list, '\n')) {
    const auto parts = split(line.substr(line.rfind('-') + 1), '.');
    if (parts.size() == 4) symbols[std::string(parts[1])].emplace(parts[0]);
  }
  return symbols;
}

// Code runs on its own architecture and on later ones of the same major version.
bool runs_on(const std::string& built, Target target) {
  const int sm = parse_target(built).sm;
  return sm == target.sm || (sm / 10 == target.sm / 10 && sm < target.sm && !built.ends_with('a'));
}

// From `head` to the next `end`.
std::string section(std::string_view text, const std::string& head, std::string_view end) {
  const auto first = text.find(head);
  if (first == std::string_view::npos) return {};
  return std::string(text.substr(first, text.find(end, first) - first));
}

// Without the instructions' encodings, which cuobjdump puts in comments beside and below them.
std::string machine_code(std::string_view sass, const std::string& symbol) {
  const std::string function = section(sass, "Function : " + symbol + "\n", "..........");
  std::string code;
  for (const std::string_view line : split(function, '\n')) {
    const auto end = line.find(';');
    if (end != std::string_view::npos) code.append(line.substr(0, end + 1)).push_back('\n');
  }
  return code;
}

}  // namespace

std::string ptx_entry(std::string_view ptx, const std::string& name) {
  // Inline assembly closes braces in the first column too, so the last before the next entry
  // counts.
  const std::string rest = section(ptx, ".entry " + name + "(", "\n.visible ");
  const std::string entry =
      rest.substr(0, std::min(rest.find("\n.entry "), rest.find("\nFatbin ")));
  return entry.empty() ? entry : entry.substr(0, entry.rfind("\n}")) + "\n}\n";
}

std::vector<Listing> built_kernel_listings(std::string_view pattern, Target target) {
  const std::string wildcard = fmt::format("*{}*", trim(pattern));
  std::map<std::string, std::string> architecture_of;  // By symbol.
  std::vector<std::string> others;
  const auto symbols = built_symbols();
  for (const auto& [architecture, names] : symbols) {
    for (const std::string& symbol : names) {
      if (fnmatch(wildcard.c_str(), demangled(symbol).c_str(), FNM_CASEFOLD) != 0) continue;
      if (runs_on(architecture, target)) {
        architecture_of[symbol] = architecture;
      } else if (others.empty() || others.back() != architecture) {
        others.push_back(architecture);
      }
    }
  }
  if (architecture_of.empty() && !others.empty()) {
    throw Unsupported(fmt::format("this build has '{}' only for {}", pattern, join(others, ", ")));
  }
  if (architecture_of.empty()) return {};

  std::map<std::string, std::vector<std::string>> wanted;  // By architecture.
  for (const auto& [symbol, architecture] : architecture_of) wanted[architecture].push_back(symbol);
  const std::string ptx = dump({"--dump-ptx"});
  std::vector<Listing> listings;
  for (const auto& [architecture, names] : wanted) {
    const std::string sass =
        dump({"--dump-sass", "--gpu-architecture", architecture, "--function", join(names, ",")});
    for (const std::string& symbol : names) {
      listings.push_back({.name = demangled(symbol),
                          .summary = "built for " + architecture,
                          .intermediate = ptx_entry(ptx, symbol),
                          .machine = machine_code(sass, symbol)});
    }
  }
  return listings;
}

}  // namespace matdyno::cuda
