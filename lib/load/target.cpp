// Reads what a load must know of one table in order to write rows to it, and chooses the settings
// under which the server reads the values as they were meant.
#include "load/target.hpp"

#include <algorithm>
#include <set>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "base/sql_text.hpp"
#include "catalog/write_rules.hpp"
#include "client/together.hpp"
#include "client/zone_lookup.hpp"
#include "jobs/client_settings.hpp"
#include "load/plan/computed_columns.hpp"

namespace pgflume::load {
namespace {

std::string input_settings_sql() {
  std::string sql = "select ";
  for (const std::string name :
       {"DateStyle", "TimeZone", "timezone_abbreviations", "IntervalStyle", "lc_monetary",
        "array_nulls", "xmloption", "server_encoding", "client_encoding", "transaction_isolation"})
    sql += "pg_catalog.current_setting('" + name + "') as " + quote_identifier(name) + ", ";
  return sql + R"(pg_catalog.current_setting('server_version_num')::pg_catalog.int4 as version,
  (-1234567.891)::pg_catalog.money::pg_catalog.text as money)";
}

// Plain SQL has no RAISE, but the error of a cast quotes its value, in any language.
constexpr const char* not_a_boolean = "pgflume: another table";

constexpr const char* zone_names_sql = R"(
select pg_catalog.bool_and(
  pg_catalog.to_char(noon, 'YYYY-MM-DD HH24:MI:SS TZ')::pg_catalog.timestamptz = noon)
from pg_catalog.unnest('{2024-01-15 12:00, 2024-07-15 12:00}'::pg_catalog.timestamptz[]) as noon)";

// With `only_as_text`, it gives only the types of the columns whose text even a binary file holds.
std::set<oid> types_in(const client::table_description& table, bool only_as_text) {
  std::set<oid> all;
  for (const format::table_column& column : table.columns) {
    if (!only_as_text || !column.has_binary_input) all.merge(table.catalog.all_in(column.type));
  }
  return all;
}

// ISO dates, offsets in digits and all intervals but the SQL standard's read the same under any
// settings. No other name in a manifest reaches the server.
setting_values needed_for_part(const input_description& part,
                               const client::table_description& table) {
  if (part.settings.empty()) return {};
  const std::set<oid> types = types_in(table, part.is_binary);
  const auto recorded = [&](const std::string& name, const std::string& otherwise = "") {
    const auto found = part.settings.find(name);
    return found == part.settings.end() ? otherwise : found->second;
  };
  setting_values needed;
  const std::string style = recorded("DateStyle", "ISO");
  const bool has_zones = types.contains(detail::oids::timestamptz);
  if (!style.starts_with("ISO") && (has_zones || types.contains(detail::oids::timestamp) ||
                                    types.contains(detail::oids::date))) {
    // This is the order in which the dates were printed, which is not always the setting's.
    needed["DateStyle"] = style.starts_with("German") || style.ends_with("DMY") ? "DMY" : "MDY";
    if (has_zones) {
      needed["TimeZone"] = recorded("TimeZone");
      needed["timezone_abbreviations"] = recorded("timezone_abbreviations", "Default");
    }
  }
  if (types.contains(detail::oids::interval) && recorded("IntervalStyle") == "sql_standard") {
    needed["IntervalStyle"] = "sql_standard";
  }
  if (types.contains(detail::oids::money)) needed["lc_monetary"] = recorded("lc_monetary");
  std::erase_if(needed, [](const auto& each) { return each.second.empty(); });
  return needed;
}

// This changes only the settings that the inputs need, since defaults and triggers see them too.
// It is given the result of `input_settings_sql()`, and gives that as it is afterwards.
result adopt_settings(target_session& session, result current,
                      const std::vector<input_description>& inputs,
                      const client::table_description& table) {
  // The server prints arrays and XML in forms that only the usual settings read back.
  setting_values usual;
  for (const oid type : types_in(table, false)) {
    if (table.catalog[type].category == 'A') usual["array_nulls"] = "on";
    if (type == detail::oids::xml) usual["xmloption"] = "content";
  }

  const auto holds_already = [&](const setting_values::value_type& wanted) {
    const std::string_view value = current[0][wanted.first].bytes();
    return wanted.first == "DateStyle" ? value.ends_with(wanted.second) : value == wanted.second;
  };

  setting_values changes;
  bool has_zone_names = false;
  for (const input_description& input : inputs) {
    setting_values needed = needed_for_part(input, table);
    has_zone_names |= needed.contains("TimeZone");
    std::erase_if(needed, holds_already);
    if (&input != inputs.data() && needed != changes) {
      throw usage_error{inputs.front().name + " and " + input.name +
                        " must be read under different settings, as a manifest records: load them "
                        "one at a time"};
    }
    changes = std::move(needed);
  }
  for (const auto& each : usual) {
    if (!holds_already(each) && !jobs::is_set_by_user(session.db(), each.first))
      changes.insert(each);
  }
  session.set(changes);
  if (!changes.empty()) current = session.run({input_settings_sql()})[0];
  // Before PostgreSQL 18, IST is Israel's time even where the session prints it for India's.
  if (!has_zone_names || session.db().fetch_value<bool>(zone_names_sql)) return current;
  throw value_error{
      "the directory's times carry their zone's abbreviation, which this server takes for another "
      "zone's: export it again with the DateStyle ISO"};
}

// The zone's offsets let the client convert local times. Small inputs do not repay their look-up.
std::shared_ptr<const types::zone_offsets> zone_for_load(
    connection& db, const client::table_description& table, std::string_view zone,
    const std::vector<input_description>& inputs) {
  constexpr std::uint64_t bytes_worth_a_zone = std::uint64_t{32} << 20;
  std::uint64_t bytes = 0;
  for (const input_description& input : inputs) bytes += input.is_binary ? 0 : input.stored_bytes;
  const bool is_worth_it = bytes >= bytes_worth_a_zone && !types::is_utc(zone) &&
                           types_in(table, false).contains(detail::oids::timestamptz);
  return is_worth_it ? client::look_up_zone(db, zone) : nullptr;
}

}  // namespace

std::int16_t filling_events(const load_options& options) {
  return options.on_conflict == conflict_action::update ? catalog::on_insert | catalog::on_update
                                                        : catalog::on_insert;
}

load_target inspect_target(target_session& session, const table_name& name,
                           const load_options& options,
                           const std::vector<input_description>& inputs,
                           std::optional<std::vector<column_sequence>> sequences) {
  const std::vector<result> first =
      session.run({client::identity_check(name.identity, name.id), client::columns_lookup(name.id),
                   query{catalog::traits_sql, name.id}, input_settings_sql()});
  session.process_id = client::confirm_identity(first[0], name.identity);
  load_target target{client::read_columns(first[1], options.input.assume_types), name};
  target.identity = name.identity;
  target.computed = match_computed(options.computed, target.columns);
  target.key = options.key;
  target.runs_deferred_checks = !session.is_nested();
  target.takes_binary =
      std::ranges::all_of(target.columns, &format::table_column::has_binary_input);
  const result settings = adopt_settings(session, first[3], inputs, target);

  const auto is = [&](std::string_view trait) { return first[2][0][trait].as<bool>(); };
  const auto has_default = [](const auto& column) { return !column.type_default.empty(); };
  target.reaches_out = is("reaches_out");
  target.has_indexes = is("has_indexes");
  const query constraints =
      catalog::ask_constraints(name.id, target.constraint_columns, target.own_keys);
  if (target.reaches_out || is("has_expressions") ||
      std::ranges::any_of(target.columns, has_default)) {
    std::vector asking{constraints, catalog::behaviour_lookup({name.id}, filling_events(options))};
    if (!sequences) asking.push_back(client::sequences_lookup(name.id));
    const std::vector<result> second = session.run(std::move(asking));
    target.behaviour = catalog::read_behaviour(second[1]).at(0);
    target.sequences =
        sequences ? std::move(*sequences) : client::read_sequences(second[2]).sequences;
  } else if (target.has_indexes) {
    session.run({constraints});
  }

  const auto now = [&](std::string_view setting) { return settings[0][setting].as<std::string>(); };
  const auto version = settings[0]["version"].as<std::int32_t>();
  const auto zone = zone_for_load(session.db(), target, now("TimeZone"), inputs);
  const bool reads_nulls = now("array_nulls") == "on";
  target.settings = {
      now("TimeZone"), now("server_encoding"), version, now("money"), reads_nulls, zone};
  target.client_encoding = now("client_encoding");
  const bool is_read_committed = now("transaction_isolation") == "read committed";
  // The server refuses FREEZE beside an older snapshot, such as that of a caller's cursor.
  target.can_freeze = name.kind == 'r' && is_read_committed && !session.is_nested();
  // The caller's snapshot may be older than the lock.
  if (session.is_nested() && !is_read_committed)
    target.confirm(session.db().describe(target.probe_sql()).value_or(column_list{}));
  return target;
}

void check_identities(target_session& session, const std::vector<table_name>& names) {
  std::vector<query> checks;
  for (const table_name& each : names)
    checks.push_back(client::identity_check(each.identity, each.id));
  const std::vector<result> found = session.run(std::move(checks));
  for (std::size_t at = 0; at < names.size(); ++at)
    session.process_id = client::confirm_identity(found[at], names[at].identity);
}

std::string is_same_table(const table_name& name) {
  return "(case when " + quote_literal(name.identity) +
         "::pg_catalog.regclass::pg_catalog.oid = '" + std::to_string(name.id) +
         "' then 'true' else '" + not_a_boolean + "' end)::pg_catalog.bool";
}

void check_same_table(const server_error& cause, const table_name& name) {
  const diagnostic& fields = cause.fields();
  if (fields.source_function != "boolin" || fields.message.find(not_a_boolean) == std::string::npos)
    return;
  throw error{name.identity +
              " is no longer the table that the load locked: a schema was renamed meanwhile"};
}

}  // namespace pgflume::load
