#include "client/base_type_lookup.hpp"

#include <pgflume/query.hpp>
#include <pgflume/types.hpp>

namespace pgflume::detail {

using client::type_catalog;

query query_for_types(const std::vector<oid>& types, type_catalog::wording words) {
  return {type_catalog::sql("select 0 as place, pg_catalog.unnest($1::pg_catalog.oid[]) as type",
                            words),
          types};
}

bool base_type_lookup::start(session::machine& protocol) const {
  std::vector<oid> unlisted = types_;
  std::erase_if(unlisted, [](oid type) { return type < types::first_unlisted_oid; });
  if (unlisted.empty()) return false;
  const query lookup = query_for_types(unlisted, type_catalog::wording::without_names);
  protocol.start({detail::purpose::read_rows, detail::access::state(lookup)});
  return true;
}

void base_type_lookup::take_rows(batch_view rows) {
  for (const row_view row : rows) catalog_.add(row);
}

std::vector<fixed_type> base_type_lookup::bases() const {
  std::vector<fixed_type> found;
  for (const oid type : types_) {
    const oid base = type < types::first_unlisted_oid ? 0 : catalog_.built_in_base_of(type);
    found.push_back(base == 0 ? fixed_type{type}
                              : fixed_type{base, catalog_.base_of(type).id == base});
  }
  return found;
}

}  // namespace pgflume::detail
