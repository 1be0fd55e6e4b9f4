// Reads a table's unique indexes and exclusion constraints, and how each compares rows.
#include "catalog/unique_keys.hpp"

#include <algorithm>

#include <pgflume/types.hpp>

#include "base/sql_text.hpp"

namespace pgflume::catalog {
namespace {

// This gives a row for each part of each key. Strategy 1 is "less", and 3 is "equal". Before
// PostgreSQL 15, the name `indnullsnotdistinct` finds the outer column. Only an expression's stored
// tree tells its columns from the predicate's.
constexpr const char* key_parts_sql = R"(
select indexrelid, relname::pg_catalog.text, own, every,
  coalesce(pg_catalog.pg_get_expr(indpred, indrelid), ''), indisprimary, are_nulls_equal,
  indrelid = $1 and indimmediate and not indisexclusion,
  coalesce((select attname::pg_catalog.text from pg_catalog.pg_attribute
            where attrelid = indrelid and attnum = indkey[place]), ''),
  case when indkey[place] = 0 then pg_catalog.pg_get_indexdef(indexrelid, place + 1, false) else '' end,
  (select case when typtype = 'p' then '' else pg_catalog.format_type(oid, -1) end
   from pg_catalog.pg_type where oid = opcintype),
  coalesce(' collate ' || nullif(indcollation[place], 0)::pg_catalog.regcollation, ''),
  array(select (select 'operator(' || oprnamespace::pg_catalog.regnamespace || '.' || oprname || ')'
                from pg_catalog.pg_operator where oid = amopopr) from pg_catalog.pg_amop
        where amopfamily = opcfamily and amoplefttype = opcintype and amoprighttype = opcintype
          and amopstrategy in (1, 3) order by amopstrategy) || '{"",""}'::pg_catalog.text[]
from (select false as indnullsnotdistinct) as by_default, lateral (
    select *, indnullsnotdistinct as are_nulls_equal,
      pg_catalog.generate_series(0, indnkeyatts - 1) as place from pg_catalog.pg_index
    where indrelid = any ($1::pg_catalog.oid || array(
        select relid::pg_catalog.oid from pg_catalog.pg_partition_tree($1)))
      and (indisunique or indisexclusion) and indisvalid) as i,
  lateral (select relname from pg_catalog.pg_class
           where oid = indexrelid and (indrelid = $1 or not relispartition) offset 0) as named,
  lateral (
    select coalesce(pg_catalog.array_agg(name) filter (where is_own), '{}'),
      coalesce(pg_catalog.array_agg(name), '{}')
    from pg_catalog.pg_attribute, lateral (select ':varattno ' || attnum || ' ') as tree (node), lateral (
      select attname::pg_catalog.text, attnum = any ((indkey::pg_catalog.int2[])[:indnkeyatts - 1])
        or pg_catalog.strpos(indexprs::pg_catalog.text, node) > 0) as seen (name, is_own)
    where attrelid = indrelid and attnum > 0
      and (is_own or pg_catalog.strpos(indpred::pg_catalog.text, node) > 0)) as names (own, every),
  lateral (select opcfamily, opcintype from pg_catalog.pg_opclass
           where oid = indclass[place] offset 0) as class
order by indexrelid, nullif(indkey[place], 0), place)";

}  // namespace

std::string unique_key::sql() const {
  std::string list;
  for (const key_part& part : parts) append_item(list, part.sql);
  return '(' + list + ')';
}

bool unique_key::has(const std::string& column) const {
  return std::ranges::count(parts, column, &key_part::column) != 0;
}

bool unique_key::reads(const std::string& column) const {
  return std::ranges::count(all_columns, column) != 0;
}

std::vector<unique_key> read_unique_keys(connection& db, oid table) {
  using names = std::vector<std::string>;
  std::vector<unique_key> keys;
  oid latest = 0;
  for (const result rows = db.fetch({key_parts_sql, table}); const row_view each : rows) {
    const auto text = [&](std::size_t at) { return each[at].as<std::string>(); };
    if (latest != each[0].as<oid>()) {
      keys.push_back({text(1), each[2].as<names>(), each[3].as<names>(), text(4),
                      each[5].as<bool>(), each[6].as<bool>(), each[7].as<bool>()});
    }
    latest = each[0].as<oid>();
    const auto operators = each[12].as<names>();
    keys.back().parts.push_back({text(8),
                                 text(8).empty() ? '(' + text(9) + ')' : quote_identifier(text(8)),
                                 text(10), text(11), operators[0], operators[1]});
  }
  return keys;
}

std::vector<std::vector<std::string>> read_row_keys(connection& db, oid table) {
  constexpr const char* row_keys_sql = R"(
select array(
  select attname::pg_catalog.text
  from pg_catalog.unnest(indkey) with ordinality as key (number, place)
    join pg_catalog.pg_attribute on attrelid = indrelid and attnum = number
  where place <= indnkeyatts order by place)
from pg_catalog.pg_index
where indrelid = $1 and indisunique and indexprs is null and indpred is null
order by indisprimary desc, indexrelid)";
  return db.fetch<std::vector<std::string>>({row_keys_sql, table});
}

}  // namespace pgflume::catalog
