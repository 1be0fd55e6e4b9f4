#pragma once

#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/inet.hpp>

namespace pgflume {

template <>
struct codec<inet> {
  static constexpr std::string_view name = "pgflume::inet";
  static constexpr oid type_oid = detail::oids::inet;
  static constexpr bool has_exact_text = true;
  static constexpr bool accepts(oid type) noexcept {
    return type == type_oid || type == detail::oids::cidr;
  }

  static inet from_text(std::string_view text) { return inet::parse(text); }
  PGFLUME_API static inet from_binary(std::string_view field, oid type);
  static void to_text(const inet& value, std::string& out) { out += value.to_string(); }
  PGFLUME_API static void to_binary(const inet& value, std::string& out);
};

}  // namespace pgflume
