#include "client/base_type_lookup.hpp"

#include <pgflume/detail/row_reader.hpp>
#include <pgflume/query.hpp>
#include <pgflume/types.hpp>

#include "types/codec/conversions.hpp"

namespace pgflume::detail {
namespace {

constexpr const char* base_types_sql = R"(
with recursive under (given, type, arrays) as (
  select id, id, 0 from pg_catalog.unnest($1::pg_catalog.oid[]) as id
  union all
  select given, case when typtype = 'd' then typbasetype else typelem end,
         case when typtype = 'd' then arrays else arrays + 1 end
  from under join pg_catalog.pg_type t on t.oid = type
  where type >= $2 and (typtype = 'd' or (typcategory = 'A' and typelem <> 0)))
select given, type, arrays from under where type < $2)";

}  // namespace

base_type_lookup::base_type_lookup(std::span<const oid> types) {
  for (const oid type : types) types_.push_back({type});
}

bool base_type_lookup::start(session::machine& protocol) const {
  std::vector<oid> unlisted;
  for (const detail::fixed_type each : types_) {
    if (each.type >= codecs::first_unlisted_oid) unlisted.push_back(each.type);
  }
  if (unlisted.empty()) return false;
  const query lookup{base_types_sql, unlisted, codecs::first_unlisted_oid};
  protocol.start({detail::purpose::read_rows, detail::access::state(lookup)});
  return true;
}

void base_type_lookup::take_rows(batch_view rows) {
  for (const row_view row : rows) {
    const auto [given, base, arrays] = row.as<oid, oid, int>();
    const oid meant = arrays == 0 ? base : arrays == 1 ? detail::oids::array_of(base) : 0;
    for (detail::fixed_type& each : types_) {
      if (each.type == given && meant != 0) each = {meant, arrays == 0};
    }
  }
}

}  // namespace pgflume::detail
