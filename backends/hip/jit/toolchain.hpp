#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "backends/gpu/jit/toolchain.hpp"
#include "backends/hip/isa/target.hpp"

namespace matdyno::hip {

/// Each kernel's lines, by symbol. Throws `Unsupported` where llvm-objdump is missing.
std::map<std::string, std::string> disassemble(std::string_view code_object);

/// hiprtc and llvm-objdump.
std::unique_ptr<gpu::Toolchain> make_toolchain(const Target& target);

}  // namespace matdyno::hip
