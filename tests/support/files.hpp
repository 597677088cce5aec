#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace matdyno::testing {

/// A folder that is removed with this object.
class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  /// The path of a file in the folder.
  [[nodiscard]] std::string path(std::string_view name) const { return folder_ / name; }

  /// Writes a file and returns its path.
  [[nodiscard]] std::string write(std::string_view name, std::string_view bytes) const;

 private:
  std::filesystem::path folder_;
};

/// The root of the source tree.
std::filesystem::path source_folder();

/// The root of the build tree, which has bin/matdyno.
std::filesystem::path build_folder();

}  // namespace matdyno::testing
