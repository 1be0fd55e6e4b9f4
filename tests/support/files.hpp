#pragma once

#include <filesystem>
#include <string>
#include <string_view>

namespace pgflume::test {

/// A new, empty directory that is deleted with all it holds.
class temp_directory {
 public:
  temp_directory();
  temp_directory(const temp_directory&) = delete;
  temp_directory& operator=(const temp_directory&) = delete;
  ~temp_directory();

  const std::filesystem::path& path() const { return path_; }
  std::filesystem::path operator/(std::string_view name) const { return path_ / name; }

 private:
  std::filesystem::path path_;
};

/// Both throw on any failure.
std::string read_file(const std::filesystem::path& path);
void write_file(const std::filesystem::path& path, std::string_view contents);

/// A path in the checkout, such as "tests/support/edge-values.sql".
std::filesystem::path source_path(std::string_view relative);

}  // namespace pgflume::test
