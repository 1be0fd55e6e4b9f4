// Reads the indexes that may be dropped and built again, with the SQL that does so.
#include "catalog/indexes.hpp"

#include <pgflume/types.hpp>

#include "catalog/commits.hpp"

namespace pgflume::catalog {
namespace {

// An event trigger would see the commands. An exclusion constraint is checked row by row in any
// case. From PostgreSQL 17 on, an index is built without the `search_path`, which a function's body
// may need. The fingerprint leaves out where an expression's text stood and which casts were
// written out, which is no part of its meaning. A partitioned index has a row for itself, with
// the size of its family, and then one for each partition's, which is built alone and attached.
// Only a key that the parent once made for its partitions is made so again, since the catalog
// shows the difference. Languages 12 and 13 are `internal` and `c`. Each OFFSET spares the planner
// a join, which would take it milliseconds.
constexpr const char* indexes_sql = R"(
with tree (ids) as (
  select array(select $1::pg_catalog.oid union select relid from pg_catalog.pg_partition_tree($1::pg_catalog.oid))),
owner (id, is_partitioned, table_name, altering) as (
  select oid, relkind = 'p', quoted, 'alter table only ' || quoted
  from tree, pg_catalog.pg_class c, lateral (select case oid when $1 then $2::pg_catalog.text
    else (pg_catalog.pg_identify_object(c.tableoid, oid, 0)).identity end) as named (quoted)
  where oid = any (ids) and pg_catalog.cardinality(ids) <= $5::pg_catalog.int8 + 1
    and (relkind = 'p' or relkind = 'r' and not relhassubclass)
    and pg_catalog.pg_has_role(relowner, 'usage')
    and not exists (select from pg_catalog.pg_event_trigger where evtenabled <> 'D')
    and ($4 or not exists (select from pg_catalog.pg_trigger where tgrelid = c.oid and tgdeferrable))),
keys as (
  select k.*, pg_catalog.quote_ident(conname) as name, case when remark is not null then
      pg_catalog.format('comment on constraint %I on %s is %L', conname, table_name, remark) end as commenting,
    (pg_catalog.to_jsonb(k) - array['oid', 'conindid', 'conparentid'])::pg_catalog.text
      || coalesce(remark, '') as print
  from owner join pg_catalog.pg_constraint k on conrelid = id,
    pg_catalog.obj_description(k.oid, 'pg_constraint') as remark
  where conrelid = any (array(select id from owner)))
select short, coalesce(case when is_partitioned then 'alter table ' || table_name else altering end
    || ' drop constraint ' || name, 'drop index ' || long),
  pg_catalog.array_remove(array[
    case when usual_space <> space then pg_catalog.format('set local default_tablespace = %L', space) end,
    case when is_inherited then null when is_partitioned and name is not null
      then case when makes_own then 'alter table ' || table_name else altering end
        || ' add constraint ' || name || ' ' || pg_catalog.pg_get_constraintdef(k.oid)
      else pg_catalog.pg_get_indexdef(indexrelid) end,
    case when usual_space <> space then
      pg_catalog.format('set local default_tablespace = %L', usual_space) end,
    case when not is_partitioned and not is_inherited then altering || ' add constraint ' || name
      || case contype when 'p' then ' primary key' else ' unique' end
      || ' using index ' || short || case when condeferrable then ' deferrable' else '' end
      || case when condeferred then ' initially deferred' else '' end end,
    case when not is_inherited then 'alter index ' || parent || ' attach partition ' || long end,
    commenting,
    case when remark is not null then pg_catalog.format('comment on index %s is %L', long, remark) end,
    case when indisclustered then altering || ' cluster on ' || short end,
    case when indisreplident then altering || ' replica identity using index ' || short end] || array(
      select pg_catalog.format('alter index %s alter %s set statistics %s', long, attnum, attstattarget)
      from pg_catalog.pg_attribute where attrelid = indexrelid and attstattarget >= 0), null),
  pg_catalog.regexp_replace((
    pg_catalog.to_jsonb(i) - 'indexrelid' - 'indcheckxmin', relam, reloptions, reltablespace, remark,
    pg_catalog.pg_get_indexdef(indexrelid), print, parent,
    array(select (conname, conislocal, coninhcount) from pg_catalog.pg_constraint
          where conrelid = indrelid and contype = 'n' order by conname),
    array(select (attstattarget, attoptions) from pg_catalog.pg_attribute
                 where attrelid = indexrelid order by attnum))::pg_catalog.text,
    ':(location|[a-z]+format) -?[0-9]+', '', 'g'),
  root, case when indexrelid = root and indrelid = $1 then
    (select greatest(pg_catalog.count(*), 1) from pg_catalog.pg_partition_tree(root)) else 0 end
from owner join pg_catalog.pg_index i on indrelid = id
  join pg_catalog.pg_class c on c.oid = indexrelid
  left join keys k on conindid = indexrelid and contype in ('p', 'u'),
  lateral (select pg_catalog.quote_ident(relname),
      pg_catalog.format('%s.%I', relnamespace::pg_catalog.regnamespace, relname),
      pg_catalog.obj_description(c.oid, 'pg_class'),
      coalesce((select spcname::pg_catalog.text from pg_catalog.pg_tablespace
                where oid = reltablespace), ''),
      pg_catalog.current_setting('default_tablespace')
  ) as words (short, long, remark, space, usual_space),
  lateral (select coalesce(pg_catalog.pg_partition_root(indexrelid)::pg_catalog.oid, indexrelid),
      (select pg_catalog.count(*) from pg_catalog.pg_partition_ancestors(indexrelid)),
      (select (pg_catalog.pg_identify_object(c.tableoid, inhparent, 0)).identity
       from pg_catalog.pg_inherits where inhrelid = indexrelid),
      coalesce(conparentid <> 0 and not connoinherit, false),
      exists (select from keys below where below.conparentid = k.oid and not below.connoinherit)
  ) as family (root, depth, parent, is_inherited, makes_own)
where indrelid = any (array(select id from owner)) and indisvalid and not indisexclusion
  and not exists (select from pg_catalog.pg_depend where deptype = 'n'
                  and (refclassid = c.tableoid and refobjid = c.oid
                    or refclassid = 'pg_catalog.pg_constraint'::pg_catalog.regclass and refobjid = k.oid) offset 0)
  and not exists (select from pg_catalog.pg_depend
                  where classid = c.tableoid and objid = c.oid and deptype in ('e', 'x') offset 0)
  and not exists (select from pg_catalog.pg_trigger
                  where tgconstraint = k.oid and (tgenabled <> 'O'
                    or pg_catalog.current_setting('session_replication_role') = 'replica') offset 0)
  and not exists (
    select from pg_catalog.pg_depend where classid = c.tableoid and objid = c.oid and (
      select prolang not in (12, 13) from pg_catalog.pg_proc
      where oid = case refclassid when tableoid then refobjid else (
        select oprcode::pg_catalog.oid from pg_catalog.pg_operator
        where tableoid = refclassid and oid = refobjid) end) offset 0)
  and not ($3 and (indisunique or indexprs is not null or indpred is not null
    or relam <> (select oid from pg_catalog.pg_am where amname = 'btree') or exists (
      select from pg_catalog.pg_attribute where attrelid = indexrelid and attlen < 0))))";

}  // namespace

// Logical decoding needs the index that identifies each row.
query indexes_lookup(const table_name& table, index_limits limits) {
  return {std::string{indexes_sql} + " and not ((indisprimary or indisreplident) and " +
              is_decoding_sql + ") order by root desc, depth, indrelid",
          table.id,
          table.identity,
          limits.checks_each_row,
          limits.runs_deferred_checks,
          limits.most_partitions};
}

std::vector<index> read_indexes(const result& found) {
  std::vector<index> indexes;
  for (std::size_t at = 0; at < found.size(); ++at) {
    const auto size = static_cast<std::size_t>(found[at][5].as<std::int64_t>());
    const std::size_t end = at + size;
    // An index goes only together with its whole family.
    if (size == 0 || end > found.size() || found[end - 1][4].bytes() != found[at][4].bytes())
      continue;
    index& whole = indexes.emplace_back();
    whole.name = found[at][0].bytes();
    whole.dropping = found[at][1].bytes();
    for (std::size_t member = at; member < end; ++member) {
      for (std::string& each : found[member][2].as<std::vector<std::string>>())
        whole.building.push_back(std::move(each));
      whole.fingerprint += found[member][3].bytes();
    }
  }
  return indexes;
}

}  // namespace pgflume::catalog
