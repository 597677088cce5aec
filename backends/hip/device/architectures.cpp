#include "backends/hip/device/architectures.hpp"

std::string_view matdyno::hip::compiled_architectures() { return MATDYNO_HIP_ARCHITECTURES; }
