#include "types/codec/conversions.hpp"

#include <pgflume/codecs/integers.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume::codecs {
namespace {

namespace oids = detail::oids;

bool is_number(oid type) noexcept {
  return detail::is_sql_integer(type) || type == oids::numeric || type == oids::float4 ||
         type == oids::float8;
}

bool is_text(oid type) noexcept {
  return type == oids::text || type == oids::varchar || type == oids::bpchar;
}

bool keeps_scalar(oid sent, oid fixed) noexcept {
  if (sent == 0 || is_text(sent)) return true;
  if (is_text(fixed)) return is_number(sent) || sent == oids::boolean || sent == oids::uuid;
  return (is_number(sent) && is_number(fixed)) || (sent == oids::date && fixed == oids::timestamp);
}

}  // namespace

bool keeps_value(oid sent, std::size_t dimensions, oid fixed) noexcept {
  if (fixed == 0 || fixed >= first_unlisted_oid) return true;
  if (dimensions == 0) return keeps_scalar(sent, fixed);
  const oid element = oids::element_of(fixed);
  return element != 0 && keeps_scalar(oids::element_of(sent), element);
}

}  // namespace pgflume::codecs
