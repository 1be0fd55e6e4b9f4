#include "types/codec/user_types.hpp"

namespace pgflume::detail {
namespace {

using kind = types::catalog_type::kind;

oid built_in_part(oid whole, container wanted) noexcept {
  if (wanted == container::array) return oids::element_of(whole);
  const oids::range_family family = types::range_family_of(whole);
  if (wanted == container::range) return family.range == whole ? family.bound : 0;
  return family.multirange == whole ? family.range : 0;
}

kind kind_of(container wanted) noexcept {
  if (wanted == container::array) return kind::array;
  return wanted == container::range ? kind::range : kind::multirange;
}

}  // namespace

const types::catalog_type* entry_of(const value_source& source) noexcept {
  const auto& known = access::state(*source.origin).types;
  return known ? known->find(source.type) : nullptr;
}

oid plain_type(oid part, const value_source& whole) noexcept {
  const types::catalog_type* const found = entry_of({part, whole.format, whole.origin});
  if (found == nullptr) return part;
  const bool is_enum = found->shape == kind::enumeration;
  return is_enum && whole.format == wire_format::binary ? oids::text : found->id;
}

value_source parts_of(const value_source& whole, container kind) noexcept {
  value_source part = whole;
  if (whole.type < oids::first_user_oid) {
    part.type = built_in_part(whole.type, kind);
  } else if (const types::catalog_type* const found = entry_of(whole)) {
    part.type = found->shape == kind_of(kind) ? plain_type(found->parts[0].type, whole) : 0;
  } else if (kind != container::array) {
    part.type = 0;
  }
  return part;
}

}  // namespace pgflume::detail
