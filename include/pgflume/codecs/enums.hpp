#pragma once

#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/column.hpp>
#include <pgflume/detail/oids.hpp>
#include <pgflume/enum_labels.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

/// An enum with `enum_labels` travels as untyped text, since its type's OID differs by database.
template <detail::labelled_enum Enum>
struct codec<Enum> {
  static constexpr wire_format preferred_format = wire_format::text;
  static constexpr bool accepts(oid type) noexcept {
    namespace oids = detail::oids;
    return type >= oids::first_user_oid || type == oids::text || type == oids::varchar ||
           type == oids::bpchar || type == oids::name || type == oids::unknown;
  }

  static Enum from_text(std::string_view text) {
    for (const auto& [value, label] : detail::enum_entries<Enum>) {
      if (label == text) return value;
    }
    // No label of a PostgreSQL enum is longer than this, but a text may be huge.
    constexpr std::size_t longest_label = 63;
    if (text.size() > longest_label) throw value_error{"enum_labels does not list this long text"};
    throw value_error{"enum_labels does not list the label \"" + std::string{text} + '"'};
  }
  /// The binary form of an enum is its label too.
  static Enum from_binary(std::string_view field, oid /*type*/) { return from_text(field); }
  static void to_text(Enum value, std::string& out) { out += label_of(value); }
};

}  // namespace pgflume
