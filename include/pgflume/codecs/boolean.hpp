#pragma once

#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

template <>
struct codec<bool> {
  static constexpr oid type_oid = detail::oids::boolean;

  static bool accepts(oid type) noexcept { return type == type_oid; }

  static bool from_text(std::string_view text) {
    if (text != "t" && text != "f") throw value_error{"the text is neither t nor f"};
    return text == "t";
  }
  static bool from_binary(std::string_view bytes, oid /*type*/) {
    if (bytes.size() != 1) detail::refuse_binary_size(bytes.size());
    return bytes[0] != 0;
  }

  static void to_text(bool value, std::string& out) { out += value ? "true" : "false"; }
  static void to_binary(bool value, std::string& out) { out += static_cast<char>(value); }
};

}  // namespace pgflume
