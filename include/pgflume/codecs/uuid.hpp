#pragma once

#include <cstring>
#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/detail/fixed_width.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/uuid.hpp>

namespace pgflume {

template <>
struct codec<uuid> {
  static constexpr std::string_view name = "pgflume::uuid";
  static constexpr oid type_oid = detail::oids::uuid;
  static constexpr bool has_exact_text = true;
  static constexpr bool accepts(oid type) noexcept { return type == type_oid; }

  static uuid from_text(std::string_view text) { return uuid::parse(text); }
  static uuid from_binary(std::string_view field, oid /*type*/) {
    uuid value;
    if (field.size() != value.octets.size()) detail::refuse_binary_size(field.size());
    std::memcpy(value.octets.data(), field.data(), value.octets.size());
    return value;
  }
  PGFLUME_API static void to_text(const uuid& value, std::string& out);
  static void to_binary(const uuid& value, std::string& out) {
    out.append(reinterpret_cast<const char*>(value.octets.data()), value.octets.size());
  }
};

}  // namespace pgflume
