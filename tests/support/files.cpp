#include "support/files.hpp"

#include <cerrno>
#include <cstdlib>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <system_error>

namespace pgflume::test {

temp_directory::temp_directory() {
  std::string name = std::filesystem::temp_directory_path() / "pgflume-test.XXXXXX";
  if (mkdtemp(name.data()) == nullptr) {
    throw std::system_error{errno, std::generic_category(), "cannot make " + name};
  }
  path_ = name;
}

temp_directory::~temp_directory() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string read_file(const std::filesystem::path& path) {
  const std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error{"cannot read " + path.string()};
  std::ostringstream contents;
  contents << file.rdbuf();
  return contents.str();
}

void write_file(const std::filesystem::path& path, std::string_view contents) {
  std::ofstream file{path, std::ios::binary};
  if (!(file << contents).flush()) throw std::runtime_error{"cannot write " + path.string()};
}

std::filesystem::path source_path(std::string_view relative) {
  return std::filesystem::path{PGFLUME_SOURCE_ROOT} / relative;
}

}  // namespace pgflume::test
