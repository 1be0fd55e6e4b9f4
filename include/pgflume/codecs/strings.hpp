#pragma once

#include <string>
#include <string_view>

#include <pgflume/codec.hpp>

namespace pgflume {

/// Reads any type as its text, and travels as untyped text. Valid as long as its row.
template <>
struct codec<std::string_view> {
  static constexpr std::string_view name = "std::string_view";
  static constexpr bool borrows = true;

  static std::string_view from_text(std::string_view text) noexcept { return text; }
  static void to_text(std::string_view value, std::string& out) { out += value; }
};

/// Reads any type as its text, and travels as untyped text.
template <>
struct codec<std::string> {
  static constexpr std::string_view name = "std::string";

  static std::string from_text(std::string_view text) { return std::string{text}; }
  static void to_text(const std::string& value, std::string& out) { out += value; }
};

}  // namespace pgflume
