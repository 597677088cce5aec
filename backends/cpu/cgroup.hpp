#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>

namespace matdyno::cpu {

// Both functions read control groups of version 1 and 2, from the process's own group upwards.
// `root` is where proc/ and sys/ are found.

struct MemoryRoom {
  std::int64_t total_bytes = 0;
  /// What the process can still fill without being swapped out or killed.
  std::int64_t free_bytes = 0;
};

MemoryRoom memory_room(const std::filesystem::path& root = "/");

/// How many CPUs' worth of time the process may use, if that is rationed.
std::optional<double> cpu_quota(const std::filesystem::path& root = "/");

}  // namespace matdyno::cpu
