#pragma once

#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/json.hpp>

namespace pgflume {

// Both are sent as untyped text, the one form that the server takes as json and as jsonb.

template <>
struct codec<json_view> {
  static constexpr std::string_view name = "pgflume::json_view";
  static constexpr bool borrows = true;
  static constexpr bool accepts(oid type) noexcept {
    return type == detail::oids::json || type == detail::oids::jsonb;
  }

  static json_view from_text(std::string_view text) noexcept { return json_view{text}; }
  static json_view from_binary(std::string_view field, oid type) {
    if (type == detail::oids::jsonb) {
      if (!field.starts_with('\1')) detail::reject("unknown version of binary jsonb");
      field.remove_prefix(1);
    }
    return json_view{field};
  }
  static void to_text(json_view value, std::string& out) { out += value.text(); }
};

template <>
struct codec<json> {
  static constexpr std::string_view name = "pgflume::json";
  static constexpr bool accepts(oid type) noexcept { return codec<json_view>::accepts(type); }

  static json from_text(std::string_view text) { return json{std::string{text}}; }
  static json from_binary(std::string_view field, oid type) {
    return from_text(codec<json_view>::from_binary(field, type).text());
  }
  static void to_text(const json& value, std::string& out) { out += value.text(); }
};

}  // namespace pgflume
