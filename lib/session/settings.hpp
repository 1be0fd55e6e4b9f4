#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "session/sql_shape.hpp"

namespace pgflume::session {

/// The settings that the server reports. As in SQL, the case of a name does not matter.
class settings {
 public:
  void set(std::string_view name, std::string_view value);
  std::optional<std::string_view> get(std::string_view name) const noexcept;
  /// Counts the calls of `set()`, to tell whether a copy is out of date.
  std::size_t changes() const noexcept { return changes_; }
  backslashes strings() const noexcept { return strings_; }

 private:
  std::size_t position_of(std::string_view name) const noexcept;

  std::vector<std::pair<std::string, std::string>> entries_;
  std::size_t changes_ = 0;
  backslashes strings_ = backslashes::are_text;
};

}  // namespace pgflume::session
