#pragma once

#include <string_view>

namespace matdyno::hip {

/// The targets that the kernels were compiled for, separated by commas.
std::string_view compiled_architectures();

}  // namespace matdyno::hip
