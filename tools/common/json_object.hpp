#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace pgflume::tools {

/// In quotes. Each byte that is not UTF-8 becomes U+FFFD.
std::string json_string(std::string_view text);

/// Builds one JSON object, with its members in the order in which they are added.
class json_object {
 public:
  /// Nothing is `null`.
  json_object& add_count(std::string_view key, std::optional<std::uint64_t> count);
  json_object& add_text(std::string_view key, std::optional<std::string_view> text);
  json_object& add_flag(std::string_view key, bool flag);
  json_object& add_list(std::string_view key, const std::vector<json_object>& items);

  /// What stands between its braces.
  const std::string& members() const noexcept { return members_; }

 private:
  json_object& add(std::string_view key, std::string_view json);

  std::string members_;
};

}  // namespace pgflume::tools
