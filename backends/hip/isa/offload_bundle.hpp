#pragma once

#include <string_view>
#include <vector>

namespace matdyno::hip {

struct CodeObject {
  std::string_view target;  ///< Without its features: "gfx90a".
  std::string_view bytes;
};

/// The GPU code in a program, which holds one of clang's offload bundles for each file of kernels.
std::vector<CodeObject> code_objects_in(std::string_view program);

}  // namespace matdyno::hip
