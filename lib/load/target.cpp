#include "load/target.hpp"

#include <algorithm>

#include <pgflume/transaction.hpp>

#include "jobs/lock_watch.hpp"
#include "load/type_shapes.hpp"

namespace pgflume::transfer {
namespace {

constexpr const char* name_sql = R"(
select (pg_catalog.pg_identify_object(tableoid, oid, 0)).identity, relname::pg_catalog.text,
  relkind::pg_catalog.text, oid::pg_catalog.int8, pg_catalog.pg_backend_pid() as process,
  relkind in ('r', 'p') and pg_catalog.has_table_privilege(oid, 'insert') as can_lock, )";

constexpr const char* named_class_sql =
    " as server_mark from pg_catalog.pg_class where oid = $1::pg_catalog.text::pg_catalog.regclass";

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
select exists (select from triggers where tgtype & 1 = 0) as has_statement_triggers,
  exists (select from triggers where not tgisinternal and tgtype & 3 = 1)
    as has_after_row_triggers,
  exists (select from triggers where not tgisinternal) as has_user_triggers,
  exists (select from triggers) as has_any_triggers,
  exists (select from pg_catalog.pg_class where oid in (table tree) and relkind = 'f')
    as has_foreign_rows,
  exists (select from expressions e where text like '%statement_timestamp(%' or exists (
    select from pg_catalog.pg_depend join pg_catalog.pg_proc p
      on refclassid = p.tableoid and refobjid = p.oid
    where classid = e.class and objid = e.id and provolatile <> 'i'
      and prolang not in (select oid from pg_catalog.pg_language where lanname in ('c', 'internal'))))
    as tells_statements_apart,
  exists (select from pg_catalog.pg_inherits where inhparent in (table root)) as has_children,
  pg_catalog.current_setting('transaction_isolation') = 'read committed' as is_read_committed,
  pg_catalog.current_setting('DateStyle') as date_style,
  pg_catalog.current_setting('TimeZone') as time_zone,
  pg_catalog.current_setting('server_encoding') as server_encoding,
  pg_catalog.current_setting('client_encoding') as client_encoding,
  pg_catalog.current_setting('server_version_num')::pg_catalog.int4 as server_version,
  (-1234567.891)::pg_catalog.money::pg_catalog.text as money_sample)";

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
  db.for_each({columns_sql, table, takes_oids},
              [&](const std::string& name, std::int64_t type, std::int32_t modifier,
                  const std::string& type_name, const std::string& base_type_name,
                  std::string_view category, bool is_domain, bool is_generated,
                  bool has_binary_input, const std::vector<std::string>& inside, bool is_not_null) {
                columns.push_back({name,
                                   static_cast<oid>(type),
                                   modifier,
                                   type_name,
                                   base_type_name,
                                   category.front(),
                                   is_domain,
                                   is_generated,
                                   has_binary_input,
                                   {},
                                   is_not_null});
                types.all.insert(inside.begin(), inside.end());
                if (!has_binary_input) types.always_text.insert(inside.begin(), inside.end());
              });
  read_type_shapes(db, columns);
  return columns;
}

void read_traits(connection& db, load_target& target, conflict_action on_conflict) {
  constexpr std::int16_t insert_or_update = 4 | 16;
  constexpr std::int16_t insert = 4;
  const row traits =
      db.fetch_one({std::string{tree_sql} + traits_sql, std::int64_t{target.name.id},
                    on_conflict == conflict_action::update ? insert_or_update : insert});
  const auto has = [&](std::string_view name) { return traits[name].as<bool>(); };
  const auto text = [&](std::string_view name) { return traits[name].as<std::string>(); };
  target.has_statement_triggers = has("has_statement_triggers");
  target.has_after_row_triggers = has("has_after_row_triggers");
  target.has_late_checks = has("has_any_triggers");
  std::string& why = target.needs_one_statement;
  if (has("tells_statements_apart")) why = "a default or a check that can tell statements apart";
  if (has("has_foreign_rows")) why = "rows on another server";
  if (has("has_user_triggers")) why = "triggers";
  if (!target.own_keys.empty()) why = "a key that refers to itself";
  target.has_inheritance_children = target.name.kind == 'r' && has("has_children");
  // The server refuses FREEZE beside an older snapshot, such as that of a caller's cursor.
  target.can_freeze =
      target.name.kind == 'r' && has("is_read_committed") && target.owns_transaction;
  target.settings = {text("date_style"), text("time_zone"), text("server_encoding"),
                     traits["server_version"].as<std::int32_t>(), text("money_sample")};
  target.client_encoding = text("client_encoding");
  // The caller's snapshot may be older than the lock.
  if (!target.owns_transaction && !has("is_read_committed")) {
    target.confirm(db.describe(target.probe_sql()).value_or(column_list{}));
  }
}

}  // namespace

found_target find_target(connection& db, std::string_view table, bool as_utf8) {
  std::optional<transaction> recoding;
  if (as_utf8) {
    recoding.emplace(db);
    use_utf8_locally(db);
  }
  const row found =
      db.fetch_one({std::string{name_sql} + lock_watch::server_mark_sql + named_class_sql, table});
  return {{found["identity"].as<std::string>(), found["relname"].as<std::string>(),
           found["relkind"].bytes().front(), found["can_lock"].as<bool>(),
           static_cast<oid>(found["oid"].as<std::int64_t>())},
          found["process"].as<std::int32_t>(),
          found["server_mark"].as<double>()};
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

load_target inspect_target(load_transaction& within, const target_name& name,
                           const load_options& options,
                           const std::vector<input_description>& inputs) {
  connection& db = within.db();
  // The recursive queries' estimates would set off JIT.
  const std::string jit = db.fetch_value<std::string>("show jit");
  db.execute("set local jit = off");
  const std::int64_t id = name.id;
  type_names_in_table types;
  load_target target{{name.identity, read_columns(db, id, options.input.assume_types, types)},
                     name};
  target.owns_transaction = !within.is_nested();
  target.changed_settings = adopt_settings(within, inputs, types);
  for (const row& each : db.rows({std::string{tree_sql} + constraints_sql, id})) {
    const auto constraint = each["name"].as<std::string>();
    target.constraint_columns[constraint].push_back(each["attname"].as<std::string>());
    if (each["is_own"].as<bool>()) target.own_keys.insert(constraint);
  }
  target.takes_binary =
      std::ranges::all_of(target.columns, &format::table_column::has_binary_input);
  read_traits(db, target, options.on_conflict);
  target.sequences = find_sequences(db, name.id);
  db.execute({"select pg_catalog.set_config('jit', $1, true)", jit});
  return target;
}

}  // namespace pgflume::transfer
