#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/shared_library.hpp"

struct nvmlDevice_st;

namespace matdyno::cuda {

/// The management library's view of one card. It only reads. A reading that the driver does not
/// offer is absent.
class Nvml {
 public:
  /// Finds the card by UUID, as NVML and CUDA number cards differently; a MIG slice's UUID gives
  /// the card that it is part of. Nothing when the library or the card cannot be had.
  static std::optional<Nvml> open(const std::string& uuid);

  [[nodiscard]] std::optional<std::string> driver_version() const;
  [[nodiscard]] std::optional<double> power_limit_w() const;
  [[nodiscard]] std::optional<std::vector<std::string>> throttle_reasons() const;

  /// On the card, or on the slice; ours is one of them.
  [[nodiscard]] std::optional<int> compute_processes() const;

  [[nodiscard]] const SharedLibrary& library() const { return library_; }
  [[nodiscard]] nvmlDevice_st* card() const { return card_; }

 private:
  explicit Nvml(const std::string& uuid);

  SharedLibrary library_;
  nvmlDevice_st* handle_ = nullptr;
  nvmlDevice_st* card_ = nullptr;
};

}  // namespace matdyno::cuda
