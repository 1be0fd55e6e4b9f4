#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <utility>

namespace pgflume {

/// The text of a `json` or `jsonb` value, owned. The server validates it; pgflume does not.
class json {
 public:
  json() = default;
  explicit json(std::string text) noexcept : text_(std::move(text)) {}
  explicit json(std::nullptr_t) = delete;

  const std::string& text() const& noexcept { return text_; }
  std::string text() && noexcept { return std::move(text_); }

  /// By text, so spaces and the order of keys count.
  bool operator==(const json&) const = default;

 private:
  std::string text_ = "null";
};

/// The same, borrowed: valid as long as the row or the string that it came from.
class json_view {
 public:
  constexpr json_view() = default;
  constexpr explicit json_view(std::string_view text) noexcept : text_(text) {}
  explicit json_view(std::nullptr_t) = delete;

  constexpr std::string_view text() const noexcept { return text_; }

  bool operator==(const json_view&) const = default;

 private:
  std::string_view text_ = "null";
};

}  // namespace pgflume
