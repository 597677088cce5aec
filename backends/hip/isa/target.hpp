#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace matdyno::hip {

enum class Generation : std::uint8_t { cdna1, cdna2, cdna3, cdna4, rdna3, rdna4 };

/// A GPU that data/amd_architectures.def describes.
struct Target {
  std::string name;  ///< Such as "gfx90a".
  Generation generation = Generation::cdna1;

  [[nodiscard]] bool is_rdna() const { return generation >= Generation::rdna3; }
  /// Of a wavefront, unless a kernel asks for another size.
  [[nodiscard]] int lanes() const { return is_rdna() ? 32 : 64; }
  [[nodiscard]] std::string_view unit_name() const { return is_rdna() ? "WGP" : "CU"; }
};

/// Takes "gfx90a", with or without features such as ":xnack-". Throws `Unsupported` for an AMD GPU
/// that is not in the table, and `InputError` for anything else.
Target parse_target(std::string_view text);

}  // namespace matdyno::hip
