// Finds tables by their names and the materialized views that read them, and checks the names of a
// table that is to be made.
#include "catalog/tables.hpp"

#include "catalog/asking.hpp"

namespace pgflume::catalog {

// Each `offset 0` keeps a look-up by index, whatever the catalog's statistics say.
query tables_lookup(const std::vector<std::string>& names, const std::string& schema) {
  const std::string sql = R"(
select coalesce((pg_catalog.pg_identify_object(c.tableoid, c.oid, 0)).identity, wanted),
  coalesce(relname::pg_catalog.text, wanted), coalesce(relkind, 'r')::pg_catalog.text,
  coalesce(c.oid, 0), descendants,
  array[coalesce(c.oid, 0)] || case when relkind = 'p' then descendants end,
  array(select attname::pg_catalog.text from pg_catalog.pg_attribute
        where attrelid = c.oid and attnum > 0 and not attisdropped),
  pg_catalog.pg_has_role(relowner, 'usage') is true,
  pg_catalog.has_table_privilege(c.oid, 'insert') is true,
  (pg_catalog.has_any_column_privilege(c.oid, 'select')
   and not pg_catalog.row_security_active(c.oid)) is true,
  pg_catalog.row_security_active(c.oid) is true,
  array(select (select relname::pg_catalog.text from pg_catalog.pg_class where oid = indexrelid)
        from pg_catalog.pg_index where indrelid = c.oid),
  relispopulated is true
from pg_catalog.unnest($1::pg_catalog.text[]) with ordinality as given (name, place)
  cross join lateral (select )" +
                          std::string{moved_name_sql} + R"( offset 0) as moved (wanted)
  left join pg_catalog.pg_class c
    on c.oid = pg_catalog.to_regclass(wanted) and relkind in ('r', 'p', 'f', 'v', 'm'),
  lateral (select array(
    with recursive tree (id) as (
      select inhrelid from pg_catalog.pg_inherits where inhparent = c.oid and relhassubclass
      union select inhrelid from tree, lateral (
        select inhrelid from pg_catalog.pg_inherits where inhparent = id offset 0) as children)
    table tree) offset 0) as below (descendants)
order by place)";
  return {sql, names, schema};
}

std::vector<table> read_tables(const result& found) {
  using ids = std::vector<oid>;
  using names = std::vector<std::string>;
  std::vector<table> tables;
  for (const row_view row : found) {
    const auto is = [&](std::size_t at) { return row[at].as<bool>(); };
    const table_name name{row[0].as<std::string>(), row[1].as<std::string>(),
                          row[2].bytes().front(), row[3].as<oid>()};
    tables.push_back({name, row[4].as<ids>(), row[5].as<ids>(), row[6].as<names>(), is(7), is(8),
                      is(9), is(10), row[11].as<names>(), is(12)});
  }
  return tables;
}

// Views can be made to read each other, so the depth has a limit.
std::vector<materialized_view> views_reading(connection& db, const std::vector<oid>& relations) {
  const char* const sql = R"(
with recursive readers (id, depth) as (
  select pg_catalog.unnest($1::pg_catalog.oid[]), 0
  union
  select next, depth + 1 from readers, lateral (
    select inhparent from pg_catalog.pg_inherits where inhrelid = id
    union all
    select ev_class from pg_catalog.pg_depend
      join pg_catalog.pg_rewrite r on classid = r.tableoid and objid = r.oid
    where refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass and refobjid = id
      and ev_type = '1' and ev_class <> id offset 0) as above (next)
  where depth < 1000)
select id, identity, is_owned or case when pg_catalog.current_setting('server_version_num')::pg_catalog.int4
    >= 170000 then pg_catalog.has_table_privilege(id, 'maintain') else false end,
  pg_catalog.pg_relation_size(id) > 0 and exists (
    select from pg_catalog.unnest($1) as given where pg_catalog.pg_relation_size(given) > 0),
  case when is_owned then pg_catalog.format('alter materialized view %s owner to %s', identity,
                                            relowner::pg_catalog.regrole) else '' end
from (select id, pg_catalog.max(depth) as depth from readers group by id) as found
  join pg_catalog.pg_class c on c.oid = id, pg_catalog.pg_identify_object(c.tableoid, id, 0),
  pg_catalog.pg_has_role(relowner, 'usage') as is_owned
where relkind = 'm' and (relispopulated or id = any ($1))
order by depth, id)";
  return rows_as<materialized_view, oid, std::string, bool, bool, std::string>(
      db.fetch({sql, relations}));
}

new_table_name check_table_name(connection& db, const std::string& name) {
  const row found = db.fetch_one({R"(
select (select pg_catalog.string_agg(pg_catalog.quote_ident(part), '.' order by place)
        from pg_catalog.unnest(parts) with ordinality as given (part, place)),
  case when schema <> 'pg_temp' and pg_catalog.to_regnamespace(schema) is null then schema end
from pg_catalog.parse_ident($1) as parts,
  pg_catalog.quote_ident(parts[pg_catalog.cardinality(parts) - 1]) as schema)",
                                  name});
  return {found[0].as<std::string>(), found[1].as<std::optional<std::string>>()};
}

std::vector<new_column_name> check_column_names(connection& db,
                                                const std::vector<std::string>& names,
                                                const std::vector<std::string>& types) {
  const char* const sql = R"(
select pg_catalog.quote_ident(name), pg_catalog.to_regtype(type) is not null,
  name::pg_catalog.name::pg_catalog.text = name
from rows from (pg_catalog.unnest($1::pg_catalog.text[]), pg_catalog.unnest($2::pg_catalog.text[]))
  with ordinality as given (name, type, place)
order by place)";
  return rows_as<new_column_name, std::string, bool, bool>(db.fetch({sql, names, types}));
}

}  // namespace pgflume::catalog
