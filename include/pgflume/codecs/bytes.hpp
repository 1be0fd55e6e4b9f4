#pragma once

#include <span>
#include <string>
#include <string_view>

#include <pgflume/bytes.hpp>
#include <pgflume/codec.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume {

template <>
struct codec<bytes_view> {
  static constexpr std::string_view name = "pgflume::bytes_view";
  static constexpr oid type_oid = detail::oids::bytea;
  static constexpr bool borrows = true;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  [[noreturn]] static bytes_view from_text(std::string_view /*text*/) {
    detail::reject("a view cannot decode bytea text: ask for binary, or read pgflume::bytes");
  }
  static bytes_view from_binary(std::string_view field, oid /*type*/) noexcept {
    return std::as_bytes(std::span{field.data(), field.size()});
  }
  PGFLUME_API static void to_text(bytes_view value, std::string& out);
  static void to_binary(bytes_view value, std::string& out) {
    out += std::string_view{reinterpret_cast<const char*>(value.data()), value.size()};
  }
};

template <>
struct codec<bytes> : codec<bytes_view> {
  static constexpr std::string_view name = "pgflume::bytes";
  static constexpr bool borrows = false;

  PGFLUME_API static bytes from_text(std::string_view text);
  static bytes from_binary(std::string_view field, oid type) {
    const bytes_view view = codec<bytes_view>::from_binary(field, type);
    return {view.begin(), view.end()};
  }
};

}  // namespace pgflume
