#include "types/codec/conversions.hpp"

#include "types/type_table.hpp"

namespace pgflume::codecs {
namespace {

namespace oids = detail::oids;
using types::is_number;

bool is_text(oid type) noexcept { return types::family_of(type) == types::family::string; }

bool keeps_scalar(oid sent, oid fixed) noexcept {
  if (sent == 0 || is_text(sent)) return true;
  if (is_text(fixed)) return is_number(sent) || sent == oids::boolean || sent == oids::uuid;
  return (is_number(sent) && is_number(fixed)) || (sent == oids::date && fixed == oids::timestamp);
}

}  // namespace

bool keeps_value(oid sent, std::size_t dimensions, oid fixed) noexcept {
  if (fixed == 0 || fixed >= types::first_unlisted_oid) return true;
  if (dimensions == 0) return keeps_scalar(sent, fixed);
  const oid element = oids::element_of(fixed);
  return element != 0 && keeps_scalar(oids::element_of(sent), element);
}

}  // namespace pgflume::codecs
