#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace regent::test {

/// A new folder, removed with this object. If the test fails meanwhile, the folder is kept and its
/// name is printed.
class TempDir {
public:
  explicit TempDir(std::string_view purpose = "test");
  TempDir(const TempDir&) = delete;
  TempDir& operator=(const TempDir&) = delete;
  ~TempDir();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] std::filesystem::path operator/(std::string_view name) const {
    return path_ / name;
  }

private:
  std::filesystem::path path_;
  int failures_at_start_;
};

/// Empty if there is no such file.
[[nodiscard]] std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view content);

} // namespace regent::test
