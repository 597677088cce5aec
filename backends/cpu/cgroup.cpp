#include "backends/cpu/cgroup.hpp"

#include <algorithm>
#include <fstream>
#include <sstream>
#include <string>
#include <vector>

namespace matdyno::cpu {
namespace {

namespace fs = std::filesystem;

/// The folders of every group that the process is in, directly or not. In a container only the
/// first of them may exist, and is then the container's own.
std::vector<fs::path> groups_of(const fs::path& root, const std::string& controller) {
  std::vector<fs::path> groups;
  std::ifstream memberships(root / "proc/self/cgroup");
  std::string id;
  std::string controllers;
  std::string path;
  while (std::getline(memberships, id, ':') && std::getline(memberships, controllers, ':') &&
         std::getline(memberships, path)) {
    const bool unified = controllers.empty();
    if (!unified && ("," + controllers + ",").find("," + controller + ",") == std::string::npos) {
      continue;
    }
    groups.push_back(root / "sys/fs/cgroup" / (unified ? "" : controller));
    for (const fs::path& step : fs::path(path).relative_path()) {
      groups.push_back(groups.back() / step);
    }
  }
  return groups;
}

/// Empty for a missing file and for the word "max".
std::optional<std::int64_t> number_in(const fs::path& file) {
  std::int64_t value = 0;
  if (std::ifstream(file) >> value) return value;
  return std::nullopt;
}

std::optional<std::int64_t> field_in(const fs::path& file, const std::string& key) {
  std::ifstream lines(file);
  for (std::string line; std::getline(lines, line);) {
    std::string name;
    std::int64_t value = 0;
    if (std::istringstream(line) >> name >> value && name == key) return value;
  }
  return std::nullopt;
}

struct MemoryFiles {
  const char* limit;
  const char* usage;
  std::string stat_prefix;
};

void narrow_to_group(MemoryRoom& room, const fs::path& group, const MemoryFiles& files) {
  const auto limit = number_in(group / files.limit);
  if (!limit || *limit < 0) return;
  // The kernel drops cached files before it kills.
  std::int64_t held = number_in(group / files.usage).value_or(0);
  for (const char* cached : {"inactive_file", "active_file"}) {
    held -= field_in(group / "memory.stat", files.stat_prefix + cached).value_or(0);
  }
  room.total_bytes = std::min(room.total_bytes, *limit);
  room.free_bytes = std::min(room.free_bytes, *limit - std::clamp<std::int64_t>(held, 0, *limit));
}

std::optional<double> quota_of(const fs::path& group) {
  std::int64_t time = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(group / "cpu.max") >> time >> period)) {
    time = number_in(group / "cpu.cfs_quota_us").value_or(0);
    period = number_in(group / "cpu.cfs_period_us").value_or(0);
  }
  if (time <= 0 || period <= 0) return std::nullopt;
  return static_cast<double>(time) / static_cast<double>(period);
}

}  // namespace

MemoryRoom memory_room(const fs::path& root) {
  MemoryRoom room{field_in(root / "proc/meminfo", "MemTotal:").value_or(0) * 1024,
                  field_in(root / "proc/meminfo", "MemAvailable:").value_or(0) * 1024};
  for (const fs::path& group : groups_of(root, "memory")) {
    for (const MemoryFiles& files :
         {MemoryFiles{"memory.max", "memory.current", ""},
          MemoryFiles{"memory.high", "memory.current", ""},
          MemoryFiles{"memory.limit_in_bytes", "memory.usage_in_bytes", "total_"}}) {
      narrow_to_group(room, group, files);
    }
  }
  return room;
}

std::optional<double> cpu_quota(const fs::path& root) {
  std::optional<double> least;
  for (const fs::path& group : groups_of(root, "cpu")) {
    if (const auto quota = quota_of(group)) least = std::min(*quota, least.value_or(*quota));
  }
  return least;
}

}  // namespace matdyno::cpu
