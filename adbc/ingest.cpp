// Loads a bound stream into a table.
#include "ingest.hpp"

#include <pgflume/arrow_load.hpp>
#include <pgflume/identifier.hpp>

#include "catalog.hpp"

namespace pgflume::adbc {
namespace {

// With no schema, it is the first on the search path that has the table, but never the temporary
// one.
constexpr const char* ingest_target_sql = R"(
select coalesce($1, nspname::pg_catalog.text, (
    select name from pg_catalog.unnest(pg_catalog.current_schemas(false)::pg_catalog.text[]) as name
    where name !~ '^pg_temp_' limit 1)),
  id is not null
from (select) as one left join (
  select c.oid, nspname from pg_catalog.pg_class c join pg_catalog.pg_namespace n on n.oid = relnamespace
  where relname = $2::pg_catalog.text::pg_catalog.name and case
    when $1::pg_catalog.text = 'pg_temp' then n.oid = pg_catalog.pg_my_temp_schema()
    when $1 is not null then nspname = $1::pg_catalog.name
    else nspname = any (pg_catalog.current_schemas(false)) and relpersistence <> 't' end
  order by pg_catalog.array_position(pg_catalog.current_schemas(false), nspname) limit 1
) as found (id, nspname) on true)";

constexpr const char* is_too_long_sql =
    "select $1::pg_catalog.text <> $1::pg_catalog.text::pg_catalog.name::pg_catalog.text";

struct ingest_target {
  /// Quoted, with its schema.
  std::string name;
  bool exists = false;
};

ingest_target find_ingest_target(connection& db, const ingest_request& request) {
  if (request.is_temporary && (request.schema || request.catalog))
    throw failure{ADBC_STATUS_INVALID_STATE, "a temporary table takes no schema or catalog"};
  check_catalog(db, request.catalog);
  // The server would cut it short, to what may be another table's name.
  if (db.fetch_value<bool>({is_too_long_sql, request.table}))
    throw failure{ADBC_STATUS_INVALID_ARGUMENT, "a table's name has at most 63 bytes"};
  const auto [schema, exists] = db.fetch_one<std::optional<std::string>, bool>(
      {ingest_target_sql, request.is_temporary ? "pg_temp" : request.schema, request.table});
  if (!schema) throw failure{ADBC_STATUS_NOT_FOUND, "the search path has no schema for the table"};
  return {quote_identifier(*schema) + '.' + quote_identifier(request.table), exists};
}

load_options options_for(held_stream& rows, bool creates) {
  load_options options{.create = creates};
  if (!creates) return options;
  // Left alone, the load would make the names easy to type, and they would not be the caller's.
  held_schema schema = schema_of(rows);
  for (std::int64_t at = 0; at < schema->n_children; ++at) {
    const char* const name = schema->children[at]->name;
    options.input.columns.emplace_back(name != nullptr ? name : "");
  }
  return options;
}

// A caller may have dropped or emptied the table for this ingest, as pandas does. No later commit
// may keep that, and only the server can make a transaction fail.
void fail_transaction(connection& db) noexcept {
  try {
    if (db.state() == connection_state::in_transaction)
      db.execute("select 'pgflume: an ingest failed, so its transaction must'::pg_catalog.bool");
  } catch (const server_error&) {  // The statement is made to fail.
  } catch (...) {
    db.close();
  }
}

load_summary load_stream(session& owner, connection& db, const ingest_request& request,
                         held_stream rows) {
  const ingest_target target = find_ingest_target(db, request);
  if (target.exists && request.mode == ADBC_INGEST_OPTION_MODE_CREATE)
    throw failure{ADBC_STATUS_ALREADY_EXISTS, "the table " + target.name + " exists already"};
  if (!target.exists && request.mode == ADBC_INGEST_OPTION_MODE_APPEND)
    throw failure{ADBC_STATUS_NOT_FOUND, "there is no table " + target.name};

  const bool replaces = target.exists && request.mode == ADBC_INGEST_OPTION_MODE_REPLACE;
  std::optional<transaction> replacing;
  if (replaces) {
    if (db.state() == connection_state::idle) replacing.emplace(db);
    const session::operation dropping{owner};
    db.execute("drop table " + target.name);
  }
  load_options options = options_for(rows, !target.exists || replaces);
  options.input.round = request.rounds;
  // A stream reports its own failure, so one with no rows is not one that was cut short.
  options.truncate = options.allow_empty = request.truncates;
  options.on_conflict = request.on_conflict;
  options.key = request.key;
  const auto monitor = std::make_shared<job_monitor>();
  options.monitor = monitor.get();
  const session::operation loading{owner, monitor};
  load_summary done = load_arrow(db, target.name, *rows.get(), options);
  if (replacing) replacing->commit();
  return done;
}

}  // namespace

load_summary ingest(session& owner, const ingest_request& request, held_stream rows) {
  if (!rows) throw failure{ADBC_STATUS_INVALID_STATE, "there are no rows to ingest: bind some"};
  connection& db = owner.db_for_statement();
  try {
    return load_stream(owner, db, request, std::move(rows));
  } catch (...) {
    if (!owner.has_call_transaction()) fail_transaction(db);
    throw;
  }
}

}  // namespace pgflume::adbc
