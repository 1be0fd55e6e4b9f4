#include "client/copy_in/column_sequences.hpp"

#include <string>

#include <pgflume/detail/row_reader.hpp>
#include <pgflume/types.hpp>

#include "client/copy_in/table_columns.hpp"

namespace pgflume::client {
namespace {

// These are the sequences of identity columns, and those that are all of a column's or a domain's
// default. A partition's rows also get their values from the tables above it. `pg_get_expr` is not
// told the table, whose every column it would look up, and OFFSET keeps it off other defaults.
constexpr const char* column_sequences_sql = R"()
select distinct (table root) as table_id, attname::pg_catalog.text,
  (pg_catalog.pg_identify_object(a_class, seqrelid, 0)).identity, seqrelid::pg_catalog.int8,
  seqincrement, case when seqincrement > 0 then seqmax else seqmin end as last, seqcache
from (select 'pg_catalog.pg_class'::pg_catalog.regclass) as catalog (a_class), pg_catalog.pg_attribute,
  lateral (select * from pg_catalog.pg_sequence where seqrelid = any (array(
    select objid from pg_catalog.pg_depend
    where classid = a_class and refclassid = a_class
      and refobjid = attrelid and refobjsubid = attnum and deptype = 'i'
    union all
    select pg_catalog.unnest(array(select refobjid from pg_catalog.pg_depend
                                   where classid = class and objid = id and refclassid = a_class))
    from (
      select tableoid, oid, adbin from pg_catalog.pg_attrdef
      where atthasdef and attgenerated = '' and adrelid = attrelid and adnum = attnum
      union all
      select tableoid, oid, typdefaultbin from pg_catalog.pg_type
      where not atthasdef and attidentity = '' and oid = atttypid offset 0) as defaults (class, id, tree)
    where pg_catalog.pg_get_expr(tree, 0) ~ '^[(]?"?nextval"?[(]''.*''::"?regclass"?[)]([)]::[a-z]+)?$'))
    offset 0) as used
where attrelid = any ((table root) || array(
    select relid::pg_catalog.oid from pg_catalog.pg_partition_ancestors((table root))))
  and attnum > 0 and (select typcategory from pg_catalog.pg_type where oid = atttypid) = 'N')";

std::string sequences_of(std::string_view table_sql) {
  return "with root (id) as (select " + std::string{table_sql} + column_sequences_sql;
}

}  // namespace

query sequences_lookup(oid table) { return {sequences_of(table_by_id_sql), table}; }

query sequences_lookup(std::string_view table) { return {sequences_of(table_by_name_sql), table}; }

detail::sequence_moves read_sequences(const result& found) {
  detail::sequence_moves moves;
  for (const row_view each : found) {
    moves.table_id = each["table_id"].as<oid>();
    moves.sequences.push_back(
        {each["attname"].as<std::string>(), each["identity"].as<std::string>(),
         each["seqrelid"].as<std::int64_t>(), each["seqincrement"].as<std::int64_t>(),
         each["last"].as<std::int64_t>(), each["seqcache"].as<std::int64_t>()});
  }
  return moves;
}

}  // namespace pgflume::client
