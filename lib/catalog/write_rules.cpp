// Reads the triggers, defaults and constraints that a write to a table and its partitions will
// meet.
#include "catalog/write_rules.hpp"

#include "catalog/asking.hpp"

namespace pgflume::catalog {
namespace {

// `tree` is where rows may land, and `family` adds the tables of which this is a partition. They
// are arrays, or the planner would expect many rows and scan whole catalogs. Each subquery after
// this reads one catalog, since a join takes longer to plan than a small load takes to run.
constexpr const char* tree_sql = R"(
from (select turn, root, tree,
        tree || array(select pg_catalog.pg_partition_ancestors(root)::pg_catalog.oid) as family
      from pg_catalog.unnest($1::pg_catalog.oid[]) with ordinality as given (root, turn), lateral (
        select root || array(select (pg_catalog.pg_partition_tree(root)).relid::pg_catalog.oid)
        offset 0) as below (tree) offset 0) as kin, )";

// In `tgtype`, 1 is ROW, 2 is BEFORE, 4 is INSERT and 16 is UPDATE.
constexpr const char* rules_start_sql = R"(
with tree (id) as (
  select $1::pg_catalog.oid union all select (pg_catalog.pg_partition_tree($1)).relid),
triggers (type) as (
  select tgtype from pg_catalog.pg_trigger
  where tgrelid = any (array(table tree)) and tgenabled <> 'D' and )";

// This gives a row for each column, which ends with the rules of the table. Partitions' columns are
// matched by name. `pg_get_expr` is not told the table, whose every column it would look up.
constexpr const char* rules_end_sql = R"(),
attributes as (select * from pg_catalog.pg_attribute where attrelid = any (array(table tree))),
uses (kind, owner, number) as (
  select contype, conrelid, pg_catalog.unnest(conkey) from pg_catalog.pg_constraint
  where conrelid = any (array(table tree))),
named_uses (kind, name) as (
  select kind, (select attname from pg_catalog.pg_attribute
                where attrelid = owner and attnum = number) from uses)
select attname::pg_catalog.text, pg_catalog.format_type(base, modifier),
  pg_catalog.format_type(base, -1),
  coalesce(' collate ' || nullif(attcollation, 0)::pg_catalog.regcollation, ''),
  case when attidentity <> '' then pg_catalog.format('pg_catalog.nextval(%L)',
      pg_catalog.pg_get_serial_sequence(
        coalesce(pg_catalog.pg_partition_root(attrelid), attrelid)::pg_catalog.text, attname))
    when not atthasdef or attgenerated <> '' then type_default
    else (select pg_catalog.pg_get_expr(adbin, 0) from pg_catalog.pg_attrdef
          where adrelid = attrelid and adnum = attnum) end,
  attgenerated <> '', attidentity = 'a',
  attname in (select attname from attributes where attnotnull),
  atttypid <> base or (attname in (select name from named_uses where kind = 'c')) is true,
  attname in (select name from named_uses where kind = 'f'),
  exists (select from triggers where type & 1 = 1 and type & 20 <> 0),
  exists (select from triggers where type & 7 = 7),
  exists (select from triggers where type & 19 = 19),
  pg_catalog.row_security_active($1) or exists (select from attributes where attgenerated <> '')
    or exists (select from uses where kind = 'c' and number = 0),
  exists (select from pg_catalog.pg_rewrite
          where ev_class = $1 and ev_type = '3' and ev_enabled <> 'D')
from rows from (pg_catalog.unnest($2::pg_catalog.text[]), pg_catalog.unnest($3::pg_catalog.oid[]),
    pg_catalog.unnest($4::pg_catalog.int4[]), pg_catalog.unnest($5::pg_catalog.text[]))
    as given (name, base, modifier, type_default),
  lateral (select * from pg_catalog.pg_attribute
           where attrelid = $1 and attname = name::pg_catalog.name offset 0) as own)";

}  // namespace

std::vector<trigger> read_triggers(connection& db, const std::vector<oid>& tables) {
  const std::string sql = std::string{R"(
select tgrelid, (pg_catalog.pg_identify_object(1259, tgrelid, 0)).identity, tgname::pg_catalog.text,
  (select pg_catalog.format('%s(%s) on %s', proname, pg_catalog.encode(tgargs, 'hex'), tgtype)
   from pg_catalog.pg_proc where oid = tgfoid), tgtype,
  case tgenabled when 'A' then 'enable always' when 'R' then 'enable replica' when 'O' then 'enable'
    else 'disable' end, tgenabled = 'A' or tgenabled::pg_catalog.text = case
    pg_catalog.current_setting('session_replication_role') when 'replica' then 'R' else 'O' end,
  tgdeferrable
from pg_catalog.pg_trigger where tgrelid = any ($1::pg_catalog.oid[]) and )"} +
                          is_user_trigger_sql + " order by tgparentid <> 0, oid";
  return rows_as<trigger, oid, std::string, std::string, std::string, std::int16_t, std::string,
                 bool, bool>(db.fetch({sql, tables}));
}

std::string table_behaviour::needs_one_statement() const {
  if (refers_to_itself) return "a key that refers to itself";
  if (may_swap_values) return "a deferrable unique key";
  if (has_user_triggers) return "triggers";
  if (has_foreign_rows) return "rows on another server";
  return runs_user_code ? "a default, a check or a column that can tell statements apart" : "";
}

// In `tgtype`, 1 is ROW, 2 is BEFORE and 16 is UPDATE. An expression is searched as a tree, since
// printing each one takes time for every column of its table. Languages 12 and 13 are `internal`
// and `c`.
query behaviour_lookup(const std::vector<oid>& tables, std::int16_t events) {
  const std::string sql = std::string{"select found.*"} + tree_sql + R"(lateral (
  select array(select distinct atttypid from pg_catalog.pg_attribute
               where attrelid = root and attnum > 0) offset 0) as columns (types), lateral (select
  (pg_catalog.bit_and(type) & 1 = 0) is true, pg_catalog.bool_or(is_users and type & 3 = 1) is true,
  pg_catalog.bool_or(is_users) is true, pg_catalog.count(*) > 0, pg_catalog.bool_or(is_deferrable) is true,
  exists (select from pg_catalog.pg_class where oid = any (tree) and relkind = 'f'),
  exists (select from (
      select tableoid, oid, adbin from pg_catalog.pg_attrdef
      where adrelid = any (tree)
      union all
      select tableoid, oid, conbin from pg_catalog.pg_constraint
      where conrelid = any (tree) and contype = 'c'
      union all
      select tableoid, oid, typdefaultbin from pg_catalog.pg_type
      where oid = any (types) and typdefaultbin is not null) as e (class, id, text)
    where text::pg_catalog.text like pg_catalog.format(
      '%%:funcid %s %%', 'pg_catalog.statement_timestamp'::pg_catalog.regproc::pg_catalog.oid) or exists (
      select from pg_catalog.pg_depend where classid = e.class and objid = e.id and (
        select provolatile <> 'i' and prolang not in (12, 13) from pg_catalog.pg_proc
        where tableoid = refclassid and oid = refobjid) offset 0)),
  exists (select from pg_catalog.pg_constraint where conrelid = any (tree) and confrelid = any (family)),
  exists (select from pg_catalog.pg_type where oid = any (array(
      select pg_catalog.unnest(array[oid, typelem, typbasetype]) from pg_catalog.pg_type
      where oid = any (types))) and (typreceive::pg_catalog.text ~ '^(-|reg[a-z]+recv)$' or typtype = 'c')),
  $2::pg_catalog.int2 & 16 <> 0 and pg_catalog.bool_or(is_deferrable and not is_users and other = 0) is true
from (select tgtype, tgdeferrable, tgconstrrelid, )" +
                          is_user_trigger_sql +
                          R"( from pg_catalog.pg_trigger
      where tgrelid = any (tree) and tgenabled <> 'D' and tgtype & $2::pg_catalog.int2 <> 0)
  as triggers (type, is_deferrable, other, is_users)) as found order by turn)";
  return {sql, tables, events};
}

std::vector<table_behaviour> read_behaviour(const result& found) {
  return rows_as<table_behaviour, bool, bool, bool, bool, bool, bool, bool, bool, bool, bool>(
      found);
}

query ask_constraints(oid table, std::map<std::string, std::vector<std::string>>& columns,
                      std::set<std::string>& own_keys) {
  const std::string sql = R"(
select distinct name::pg_catalog.text, pg_catalog.array_remove(array(
  select (select attname::pg_catalog.text from pg_catalog.pg_attribute
          where attrelid = owner and attnum = number)
  from pg_catalog.unnest(numbers) as number), null), is_own)" +
                          std::string{tree_sql} + R"(lateral (
  select conname, conrelid, conkey, confrelid = any (family) from pg_catalog.pg_constraint
  where conrelid = any (tree)
  union all
  select (select relname from pg_catalog.pg_class where oid = indexrelid), indrelid,
    (indkey::pg_catalog.int2[])[:indnkeyatts - 1], false
  from pg_catalog.pg_index where indrelid = any (tree) and indisunique) as keys (name, owner, numbers, is_own))";
  return client::on_result({sql, std::vector{table}}, [&](const result& found) {
    for (const row_view row : found) {
      const auto name = row[0].as<std::string>();
      if (row[1].bytes() != "{}") columns[name] = row[1].as<std::vector<std::string>>();
      if (row[2].as<bool>()) own_keys.insert(name);
    }
  });
}

write_rules read_write_rules(connection& db, oid table,
                             const std::vector<client::table_column>& columns) {
  std::vector<std::string> names;
  std::vector<oid> types;
  std::vector<std::int32_t> modifiers;
  std::vector<std::string> defaults;
  for (const client::table_column& each : columns) {
    names.push_back(each.name);
    types.push_back(each.type);
    modifiers.push_back(each.modifier);
    defaults.push_back(each.type_default);
  }
  const std::string sql = std::string{rules_start_sql} + is_user_trigger_sql + rules_end_sql;
  write_rules rules;
  for (const row& each : db.rows({sql, table, names, types, modifiers, defaults})) {
    const auto is = [&](std::size_t at) { return each[at].as<bool>(); };
    const auto text = [&](std::size_t at) { return each[at].as<std::string>(); };
    rules.columns[text(0)] = {text(1), text(2), text(3), text(4), is(5),
                              is(6),   is(7),   is(8),   is(9)};
    rules = {std::move(rules.columns), is(10), is(11), is(12), is(13), is(14)};
  }
  return rules;
}

}  // namespace pgflume::catalog
