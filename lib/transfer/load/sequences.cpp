// A load that gives a serial column its values does not move the column's sequence.
#include <pgflume/identifier.hpp>

#include "transfer/load/target.hpp"

namespace pgflume::transfer {
namespace {

// Those of identity columns, and those that are all of a default.
constexpr const char* sequences_sql = R"(
select attname::pg_catalog.text, name, pg_catalog.quote_literal(name), seqincrement
from pg_catalog.pg_attribute a
  join pg_catalog.pg_type t on t.oid = atttypid and typcategory = 'N',
  lateral (
    select objid from pg_catalog.pg_depend
    where classid = 'pg_catalog.pg_class'::pg_catalog.regclass and refclassid = classid
      and refobjid = attrelid and refobjsubid = attnum and deptype = 'i'
    union
    select refobjid from pg_catalog.pg_attrdef d join pg_catalog.pg_depend
      on classid = d.tableoid and objid = d.oid
    where adrelid = attrelid and adnum = attnum
      and refclassid = 'pg_catalog.pg_class'::pg_catalog.regclass
      and pg_catalog.pg_get_expr(adbin, adrelid) like 'nextval(%') as used (id)
  join pg_catalog.pg_sequence on seqrelid = id,
  lateral (select identity from pg_catalog.pg_identify_object(
    'pg_catalog.pg_class'::pg_catalog.regclass, id, 0)) as named (name)
where attrelid = $1::pg_catalog.text::pg_catalog.regclass
order by attnum)";

std::optional<std::string> check(connection& db, const std::string& table, const row& sequence) {
  const std::string column = quote_identifier(sequence[0].bytes());
  const auto name = sequence[1].as<std::string>();
  const auto step = sequence[3].as<std::int64_t>();
  const std::string furthest =
      std::string{"pg_catalog."} + (step > 0 ? "max(" : "min(") + column + ')';
  const std::string subject = "the sequence " + name;
  const std::string remedy = "select setval(" + sequence[2].as<std::string>() + ", " +
                             (step > 0 ? "max(" : "min(") + column + ")) from " + table;
  try {
    const result behind = db.fetch(
        {"select next, reached from (select last_value::pg_catalog.numeric + case when is_called "
         "then $1::pg_catalog.int8 else 0 end from " +
             name + ") as s (next), (select " + furthest + " from " + table +
             ") as t (reached) where reached " + (step > 0 ? ">=" : "<=") + " next",
         step});
    if (behind.size() == 0) return std::nullopt;
    return subject + " is behind column " + column + ": it gives " +
           behind[0][0].as<std::string>() + " next, and the column has reached " +
           behind[0][1].as<std::string>() + ". To move it: " + remedy;
  } catch (const server_error& cause) {
    return subject + " may be behind column " + column + " (" + cause.fields().message +
           "). To move it: " + remedy;
  }
}

}  // namespace

std::vector<std::string> sequences_left_behind(connection& db, const load_target& target,
                                               const std::set<std::string>& columns) {
  std::vector<row> sequences;
  for (row each : db.rows({sequences_sql, target.name.identity})) {
    if (columns.contains(each[0].as<std::string>())) sequences.push_back(std::move(each));
  }
  std::vector<std::string> notes;
  for (const row& each : sequences) {
    if (auto note = check(db, target.name.identity, each)) notes.push_back(std::move(*note));
  }
  return notes;
}

}  // namespace pgflume::transfer
