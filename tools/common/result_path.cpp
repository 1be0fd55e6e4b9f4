#include "common/result_path.hpp"

#include <algorithm>

#include "common/program.hpp"

namespace pgflume::tools {
namespace {

namespace fs = std::filesystem;

bool is_same_file(const fs::path& a, const fs::path& b) {
  std::error_code absent;
  return fs::equivalent(a, b, absent);
}

bool lies_within(const fs::path& file, const fs::path& folder) {
  const fs::path way = file.lexically_relative(folder);
  return !way.empty() && *way.begin() != "..";
}

// A folder's file may be a link to one elsewhere.
bool is_linked_from(const fs::path& file, const fs::path& folder) {
  std::error_code no_folder;
  return std::any_of(
      fs::directory_iterator{folder, no_folder}, fs::directory_iterator{},
      [&](const fs::directory_entry& each) { return is_same_file(each.path(), file); });
}

}  // namespace

fs::path resolved(const fs::path& name) {
  constexpr int most_links = 40;
  std::error_code failure;
  fs::path path = fs::absolute(name, failure);
  for (int links = 0; links < most_links && fs::is_symlink(path, failure); ++links) {
    path = path.parent_path() / fs::read_symlink(path, failure);
  }
  const fs::path whole = fs::weakly_canonical(path, failure);
  return failure ? path : whole;
}

void keep_result_apart(const fs::path& name, const std::vector<fs::path>& others) {
  const fs::path file = resolved(name);
  const auto refuse = [&](const char* why) {
    throw refusal{"the report \"" + name.string() + "\" " + why + ": name another file"};
  };
  for (const char* stream : {"/dev/stdin", "/dev/stdout", "/dev/stderr"}) {
    if (is_same_file(file, stream)) refuse("would replace the run's own input or output");
  }
  for (const fs::path& each : others) {
    if (each.empty() || each == "-") continue;
    const fs::path other = resolved(each);
    if (file == other || is_same_file(file, other)) {
      refuse("would replace a file that the run reads or writes");
    }
    if (lies_within(file, other) || is_linked_from(file, other)) {
      refuse("would be in a folder that the run reads or writes");
    }
  }
}

}  // namespace pgflume::tools
