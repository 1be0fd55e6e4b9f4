#include "export/type_tree.hpp"

#include <cstdint>
#include <utility>

namespace pgflume::transfer {
namespace {

// A row for each part, or one with the part 0. A recursive query's estimate would set off JIT.
// `rngmultitypid` is read through JSON because it is new in PostgreSQL 14.
constexpr const char* type_level_sql = R"(
select t.oid::pg_catalog.int8, typsend::pg_catalog.oid <> 0,
  t.oid >= 16384 and typname <> 'hstore' and exists (
    select from pg_catalog.pg_cast
    where castsource = t.oid and casttarget = 'pg_catalog.json'::pg_catalog.regtype),
  coalesce(kind, 0), coalesce(part, 0)::pg_catalog.int8, coalesce(name, '')
from pg_catalog.pg_type t left join lateral (
  select 1, typbasetype, '' where typtype = 'd'
  union all
  select 2, e.oid, '' from pg_catalog.pg_type e where e.oid = t.typelem and e.typarray = t.oid
  union all
  select 3, atttypid, pg_catalog.quote_ident(attname) from pg_catalog.pg_attribute
  where attrelid = typrelid and attnum > 0 and not attisdropped
  union all
  select 4, rngsubtype, '' from pg_catalog.pg_range where rngtypid = t.oid
  union all
  select 4, rngtypid, '' from pg_catalog.pg_range r
  where typtype = 'm' and (pg_catalog.to_jsonb(r) ->> 'rngmultitypid') = t.oid::pg_catalog.text
) as parts (kind, part, name) on true
where t.oid = any ($1::pg_catalog.int8[]::pg_catalog.oid[]))";

}  // namespace

type_tree::type_tree(connection& db, std::vector<oid> types) {
  while (!types.empty()) {
    const query level{type_level_sql, std::vector<std::int64_t>(types.begin(), types.end())};
    types.clear();
    db.for_each(level, [&](std::int64_t type, bool sends, bool has_own_json, int kind,
                           std::int64_t part, std::string name) {
      const auto id = static_cast<oid>(type);
      const type_node found{id, static_cast<type_node::kind>(kind), sends, has_own_json};
      type_node& node = nodes_.try_emplace(id, found).first->second;
      if (part == 0) return;
      node.parts.push_back({static_cast<oid>(part), std::move(name)});
      types.push_back(static_cast<oid>(part));
    });
    std::erase_if(types, [&](oid type) { return nodes_.contains(type); });
  }
}

const type_node& type_tree::operator[](oid type) const {
  static const type_node plain;
  const auto found = nodes_.find(type);
  return found != nodes_.end() ? found->second : plain;
}

}  // namespace pgflume::transfer
