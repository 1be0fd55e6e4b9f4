#include "load/target.hpp"

#include <algorithm>

#include <pgflume/transaction.hpp>

#include "jobs/lock_watch.hpp"
#include "load/type_shapes.hpp"

namespace pgflume::transfer {
namespace {

constexpr const char* name_sql = R"(
select (pg_catalog.pg_identify_object(tableoid, oid, 0)).identity, relname::pg_catalog.text,
  relkind::pg_catalog.text, relkind in ('r', 'p') and pg_catalog.has_table_privilege(oid, 'insert'),
  oid::pg_catalog.int8, pg_catalog.pg_backend_pid(), )";

constexpr const char* named_class_sql =
    " from pg_catalog.pg_class where oid = $1::pg_catalog.text::pg_catalog.regclass";

// An array or a composite can be received in binary only if all that it holds can. The binary form
// of regclass and its kin is an OID, which means nothing in another database, so it counts only
// where the user vouches for it ($2). `rngmultitypid` is new in PostgreSQL 14.
constexpr const char* columns_sql = R"(
with recursive under (number, type, modifier) as (
  select attnum, atttypid, atttypmod from pg_catalog.pg_attribute
  where attrelid = $1::pg_catalog.int8::pg_catalog.oid and attnum > 0 and not attisdropped
  union all
  select number, typbasetype, case when modifier = -1 then typtypmod else modifier end
  from under join pg_catalog.pg_type t on t.oid = type where typtype = 'd'),
inside (number, type) as (
  select number, type from under
  union
  select number, part from inside join pg_catalog.pg_type t on t.oid = type, lateral (
    select typelem union all select typbasetype
    union all select rngsubtype from pg_catalog.pg_range where rngtypid = t.oid
    union all select rngtypid from pg_catalog.pg_range r
      where typtype = 'm' and pg_catalog.to_jsonb(r) ->> 'rngmultitypid' = t.oid::pg_catalog.text
    union all select atttypid from pg_catalog.pg_attribute where attrelid = typrelid and attnum > 0
  ) as parts (part) where part <> 0)
select attname::pg_catalog.text, t.oid::pg_catalog.int8, modifier,
  pg_catalog.format_type(atttypid, atttypmod), pg_catalog.format_type(t.oid, null),
  typcategory::pg_catalog.text, atttypid <> t.oid, attgenerated <> '',
  not exists (select from inside i join pg_catalog.pg_type p on p.oid = i.type
              where i.number = attnum and (p.typreceive::pg_catalog.oid = 0 or not $2 and
                p.typnamespace = 'pg_catalog'::pg_catalog.regnamespace and p.typname like 'reg%')),
  array(select case when p.typcategory = 'A' then 'array' else p.typname::pg_catalog.text end
        from inside i join pg_catalog.pg_type p on p.oid = i.type where i.number = attnum),
  attnotnull or exists (select from under u join pg_catalog.pg_type d on d.oid = u.type
                        where u.number = attnum and d.typnotnull)
from under join pg_catalog.pg_type t on t.oid = type and typtype <> 'd'
  join pg_catalog.pg_attribute
    on attrelid = $1::pg_catalog.int8::pg_catalog.oid and attnum = number
order by attnum)";

// `tree` is where rows may land, and `family` adds the tables of which this is a partition.
constexpr const char* tree_sql = R"(
with root (id) as (select $1::pg_catalog.int8::pg_catalog.oid),
tree (id) as (
  select id from root union select relid::pg_catalog.oid from root, pg_catalog.pg_partition_tree(id)),
family (id) as (
  select id from tree
  union select relid::pg_catalog.oid from root, pg_catalog.pg_partition_ancestors(id)))";

// In `tgtype`, 1 is ROW, 2 is BEFORE, 4 is INSERT and 16 is UPDATE.
constexpr const char* traits_sql = R"(,
triggers as (
  select * from pg_catalog.pg_trigger
  where tgrelid in (table tree) and tgenabled <> 'D' and tgtype & $2::pg_catalog.int2 <> 0),
expressions (class, id, text) as (
  select tableoid, oid, pg_catalog.pg_get_expr(adbin, adrelid) from pg_catalog.pg_attrdef
  where adrelid in (table tree)
  union all
  select tableoid, oid, pg_catalog.pg_get_expr(conbin, conrelid) from pg_catalog.pg_constraint
  where conrelid in (table tree) and contype = 'c'
  union all
  select t.tableoid, t.oid, typdefault from pg_catalog.pg_attribute
    join pg_catalog.pg_type t on t.oid = atttypid
  where attrelid in (table root) and typtype = 'd')
select exists (select from triggers where tgtype & 1 = 0),
  exists (select from triggers where not tgisinternal and tgtype & 3 = 1),
  exists (select from triggers where not tgisinternal),
  exists (select from triggers),
  exists (select from pg_catalog.pg_class where oid in (table tree) and relkind = 'f'),
  exists (select from expressions e where text like '%statement_timestamp(%' or exists (
    select from pg_catalog.pg_depend join pg_catalog.pg_proc p
      on refclassid = p.tableoid and refobjid = p.oid
    where classid = e.class and objid = e.id and provolatile <> 'i'
      and prolang not in (select oid from pg_catalog.pg_language where lanname in ('c', 'internal')))),
  exists (select from pg_catalog.pg_inherits where inhparent in (table root)),
  pg_catalog.current_setting('transaction_isolation') = 'read committed',
  pg_catalog.current_setting('DateStyle'), pg_catalog.current_setting('TimeZone'),
  pg_catalog.current_setting('server_encoding'), pg_catalog.current_setting('client_encoding'),
  pg_catalog.current_setting('server_version_num')::pg_catalog.int4,
  (-1234567.891)::pg_catalog.money::pg_catalog.text)";

constexpr const char* constraints_sql = R"(
select distinct on (name, place) name::pg_catalog.text, attname::pg_catalog.text, is_own
from (select conname, conrelid, conkey, confrelid in (table family) from pg_catalog.pg_constraint
      where conrelid in (table tree)
      union all
      select relname, indrelid, (indkey::pg_catalog.int2[])[:indnkeyatts - 1], false
      from pg_catalog.pg_index join pg_catalog.pg_class c on c.oid = indexrelid
      where indrelid in (table tree) and indisunique) as keys (name, owner, numbers, is_own),
  pg_catalog.unnest(numbers) with ordinality as places (number, place), pg_catalog.pg_attribute
where attrelid = owner and attnum = number
order by name, place, is_own desc)";

std::vector<format::table_column> read_columns(connection& db, std::int64_t table, bool takes_oids,
                                               type_names_in_table& types) {
  std::vector<format::table_column> columns;
  for (const row& each : db.rows({columns_sql, table, takes_oids})) {
    columns.push_back({each[0].as<std::string>(), static_cast<oid>(each[1].as<std::int64_t>()),
                       each[2].as<std::int32_t>(), each[3].as<std::string>(),
                       each[4].as<std::string>(), each[5].bytes().front(), each[6].as<bool>(),
                       each[7].as<bool>(), each[8].as<bool>()});
    columns.back().is_not_null = each[10].as<bool>();
    const auto inside = each[9].as<std::vector<std::string>>();
    types.all.insert(inside.begin(), inside.end());
    if (!columns.back().has_binary_input) types.always_text.insert(inside.begin(), inside.end());
  }
  read_type_shapes(db, columns);
  return columns;
}

void read_traits(connection& db, load_target& target, conflict_action on_conflict) {
  constexpr std::int16_t insert_or_update = 4 | 16;
  constexpr std::int16_t insert = 4;
  const row traits =
      db.fetch_one({std::string{tree_sql} + traits_sql, std::int64_t{target.name.id},
                    on_conflict == conflict_action::update ? insert_or_update : insert});
  const auto has = [&](std::size_t index) { return traits[index].as<bool>(); };
  const auto text = [&](std::size_t index) { return traits[index].as<std::string>(); };
  target.has_statement_triggers = has(0);
  target.has_after_row_triggers = has(1);
  target.has_late_checks = has(3);
  if (has(5)) target.needs_one_statement = "a default or a check that can tell statements apart";
  if (has(4)) target.needs_one_statement = "rows on another server";
  if (has(2)) target.needs_one_statement = "triggers";
  if (!target.own_keys.empty()) target.needs_one_statement = "a key that refers to itself";
  target.has_inheritance_children = target.name.kind == 'r' && has(6);
  target.can_freeze = target.name.kind == 'r' && has(7);
  target.settings = {text(8), text(9), text(10), traits[12].as<std::int32_t>(), text(13)};
  target.client_encoding = text(11);
}

}  // namespace

std::vector<std::string> names_of(const std::vector<format::table_column>& columns) {
  std::vector<std::string> names;
  names.reserve(columns.size());
  for (const format::table_column& each : columns) names.push_back(each.name);
  return names;
}

found_target find_target(connection& db, std::string_view table, bool as_utf8) {
  std::optional<transaction> recoding;
  if (as_utf8) {
    recoding.emplace(db);
    use_utf8_locally(db);
  }
  const row found =
      db.fetch_one({std::string{name_sql} + lock_watch::server_mark_sql + named_class_sql, table});
  return {{found[0].as<std::string>(), found[1].as<std::string>(), found[2].bytes().front(),
           found[3].as<bool>(), static_cast<oid>(found[4].as<std::int64_t>())},
          found[5].as<std::int32_t>(),
          found[6].as<double>()};
}

std::int32_t check_target(connection& db, const target_name& name) {
  const auto process = db.fetch<std::int32_t>(
      {"select pg_catalog.pg_backend_pid() where pg_catalog.to_regclass($1)::pg_catalog.oid = "
       "$2::pg_catalog.int8::pg_catalog.oid",
       name.identity, std::int64_t{name.id}});
  if (!process.empty()) return process.front();
  throw error{"the name " + name.identity +
              " no longer stands for the table that the load found: "
              "it or its schema was renamed or replaced"};
}

void lock_target(connection& db, const target_name& name, target_lock purpose) {
  if (!name.can_lock) {
    // LOCK refuses foreign tables, and a role that may fill only some columns. Parsing does not.
    db.describe("insert into " + name.identity + " default values");
    return;
  }
  db.execute(std::string{"lock table "} + (name.kind == 'p' ? "" : "only ") + name.identity +
             (purpose == target_lock::to_truncate ? " in access" : " in row") + " exclusive mode");
}

load_target inspect_target(connection& db, const target_name& name, const load_options& options,
                           const std::vector<planned_input>& inputs) {
  // The recursive queries' estimates would set off JIT.
  const std::string jit = db.fetch_one("show jit")[0].as<std::string>();
  db.execute("set local jit = off");
  const std::int64_t id = name.id;
  type_names_in_table types;
  load_target target{name, read_columns(db, id, options.input.assume_types, types)};
  target.changed_settings = adopt_settings(db, inputs, types);
  for (const row& each : db.rows({std::string{tree_sql} + constraints_sql, id})) {
    target.constraint_columns[each[0].as<std::string>()].push_back(each[1].as<std::string>());
    if (each[2].as<bool>()) target.own_keys.insert(each[0].as<std::string>());
  }
  target.takes_binary =
      std::ranges::all_of(target.columns, &format::table_column::has_binary_input);
  read_traits(db, target, options.on_conflict);
  target.sequences = find_sequences(db, name.id);
  db.execute({"select pg_catalog.set_config('jit', $1, true)", jit});
  return target;
}

}  // namespace pgflume::transfer
