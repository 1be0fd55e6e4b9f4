#pragma once

#include <string>
#include <string_view>
#include <utility>

namespace pgflume {

/// The text of a `json` or `jsonb` value, owned. The server validates it; pgflume does not.
class json {
 public:
  json() = default;
  explicit json(std::string text) noexcept : text_(std::move(text)) {}

  const std::string& text() const& noexcept { return text_; }
  std::string text() && noexcept { return std::move(text_); }

 private:
  std::string text_ = "null";
};

/// The same, borrowed: valid as long as the row or the string that it came from.
class json_view {
 public:
  constexpr json_view() = default;
  constexpr explicit json_view(std::string_view text) noexcept : text_(text) {}

  constexpr std::string_view text() const noexcept { return text_; }

 private:
  std::string_view text_ = "null";
};

}  // namespace pgflume
