#include "client/session_baseline.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "client/engine.hpp"
#include "client/together.hpp"

namespace pgflume::detail {
namespace {

// PgBouncer keeps the first five for each client, and can be told to keep the others.
constexpr std::array<std::string_view, 7> client_setting_names{
    "client_encoding",  "DateStyle",     "TimeZone",   "standard_conforming_strings",
    "application_name", "IntervalStyle", "search_path"};
constexpr std::size_t always_kept_by_pooler = 5;

constexpr const char* identity_sql =
    "select pg_catalog.pg_backend_pid() as pid, session_user::pg_catalog.text as session_role,"
    " pg_catalog.current_setting('role') as role";

// The server lists no custom setting, such as app.tenant, but it gives one that is asked for by
// name. So it is asked for each dotted name in the hook's SQL, and in the users' functions.
constexpr const char* settings_sql = R"(
select name, setting from pg_catalog.pg_settings
where source = 'session' and not pg_catalog.starts_with(name, 'transaction_')
union all
select name, setting
from (
  select distinct pg_catalog.lower(found[1] collate "C") from (
      select $1::pg_catalog.text
      union all
      select case when prosrc = '' then pg_catalog.pg_get_functiondef(oid) else prosrc end
      from pg_catalog.pg_proc where oid >= 16384 and prokind in ('f', 'p')
    ) as sources (source),
    pg_catalog.regexp_matches(pg_catalog.regexp_replace(source, E'"|\\s+(?=[.])|(?<=[.])\\s+', '', 'g'),
      E'(?:[\\w$]|[^\\x01-\\x7f])+(?:[.](?:[\\w$]|[^\\x01-\\x7f])+)+', 'g') as found
  where source ~* 'set'
  except select pg_catalog.lower(name collate "C") from pg_catalog.pg_settings) as named (name),
  pg_catalog.current_setting(name, true) as setting
where setting is not null)";

constexpr const char* channels_and_locks_sql = R"(
select 'listen ' || pg_catalog.quote_ident(name) from pg_catalog.pg_listening_channels() as name
union all
select pg_catalog.format('select pg_catalog.pg_advisory_lock%s(%s)',
  case mode when 'ShareLock' then '_shared' end,
  case objsubid when 1 then pg_catalog.format('%L::pg_catalog.int8', high << 32 | low)
    else pg_catalog.format('%s, %s', classid::pg_catalog.int4, objid::pg_catalog.int4) end)
from pg_catalog.pg_locks,
  lateral (select classid::pg_catalog.int8, objid::pg_catalog.int8) as halves (high, low)
where locktype = 'advisory' and pid = pg_catalog.pg_backend_pid())";

constexpr const char* statements_sql =
    "select name, from_sql, pg_catalog.md5(pg_catalog.timestamptz_send(prepare_time)) as made_at"
    " from pg_catalog.pg_prepared_statement()";

constexpr std::string_view temporary_objects_sql = R"(
  pg_catalog.pg_depend own, pg_catalog.pg_identify_object(own.classid, own.objid, 0)
  where own.refobjid = pg_catalog.pg_my_temp_schema()
    and own.refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass)";

constexpr const char* same_session_sql =
    "select 1 / (pg_catalog.pg_backend_pid() = $1)::pg_catalog.int4";

bool is_kept_by_pooler(std::string_view name) {
  return std::ranges::count(std::span{client_setting_names}.first(always_kept_by_pooler), name) !=
         0;
}

template <class Settings>
query setting_all(const Settings& settings) {
  query all{"select"};
  for (const auto& [name, value] : settings) {
    if (all.sql() != "select") all.append(",");
    all.append("pg_catalog.set_config($1, $2, false)", name, value);
  }
  return all;
}

// One drop may cascade to other objects, so the block looks for the next one each time.
std::string dropping_all_but(const std::string& kept_ids) {
  return "do $$ declare next pg_catalog.text; begin loop"
         " select pg_catalog.format('drop %s %s cascade',"
         " case type when 'composite type' then 'type' else type end, identity) into next from " +
         std::string{temporary_objects_sql} + " and own.objid not in (" + kept_ids +
         ") order by own.objid limit 1; exit when next is null; execute next; end loop; end $$";
}

// A change to a column, a function, a view or a label writes a new version of its catalog row. A
// table's own row also changes when it is emptied. Any index, trigger, policy, constraint or
// default depends on the table.
std::string temporary_digest_sql(const std::string& contents) {
  return "select pg_catalog.md5(pg_catalog.concat(array(select (own.objid, identity,"
         " array(select xmin::pg_catalog.text from pg_catalog.pg_attribute"
         " where attrelid = own.objid order by attnum),"
         " (select (relowner, relacl, relrowsecurity, relforcerowsecurity, reloptions)"
         " from pg_catalog.pg_class where oid = own.objid),"
         " array(select xmin from pg_catalog.pg_rewrite where ev_class = own.objid order by oid),"
         " array(select xmin from pg_catalog.pg_enum where enumtypid = own.objid order by oid),"
         " (select xmin from pg_catalog.pg_proc where oid = own.objid),"
         " (select pg_catalog.count(*) from pg_catalog.pg_depend where refobjid = own.objid)) "
         "from " +
         std::string{temporary_objects_sql} + " order by 1)" + contents + "))";
}

}  // namespace

session_baseline::session_baseline(handlers left, const session::settings& reported, bool resets)
    : listeners(std::move(left)), resets_(resets), settings_changes_(reported.changes()) {
  for (const std::string_view name : client_setting_names) {
    if (const auto value = reported.get(name)) reported_.emplace(name, *value);
  }
  plan();
}

void session_baseline::survey(connection& db, const std::string& transcript) {
  // The login's own role sees all the settings that it could have made. The caller rolls back.
  const std::vector<result> found =
      db.pipeline({identity_sql,
                   "set session authorization default",
                   identity_sql,
                   {settings_sql, transcript},
                   channels_and_locks_sql,
                   statements_sql,
                   "select own.objid, type, identity from " + std::string{temporary_objects_sql}});
  const row_view hooked = found[0][0];

  std::vector<std::pair<std::string, std::string>> settings;
  for (const row_view row : found[3]) {
    std::pair setting{row["name"].as<std::string>(), row["setting"].as<std::string>()};
    if (is_kept_by_pooler(setting.first)) {
      client_settings_.insert(std::move(setting));
    } else {
      settings.push_back(std::move(setting));
    }
  }
  if (hooked["session_role"].bytes() != found[2][0]["session_role"].bytes()) {
    settings.emplace_back("session_authorization", hooked["session_role"].bytes());
  }
  if (hooked["role"].bytes() != found[2][0]["role"].bytes()) {
    settings.emplace_back("role", hooked["role"].bytes());
  }
  if (!settings.empty()) restoring_.push_back(setting_all(settings));
  for (const row_view row : found[4]) restoring_.emplace_back(row[0].bytes());

  for (const row_view row : found[5]) {
    if (row["name"].bytes().starts_with(statement_cache::name_prefix)) continue;
    statements_[row["name"].as<std::string>()] = {row["made_at"].as<std::string>(),
                                                  row["from_sql"].as<bool>()};
  }
  engine& driven = *access::state(db);
  if (!statements_.empty() || !found[6].empty()) {
    clearing_ = {"set transaction read write",
                 "close all",
                 "set session authorization default",
                 "reset all",
                 "unlisten *",
                 "discard plans",
                 "discard sequences",
                 "select pg_catalog.pg_advisory_unlock_all()"};
    // A standby refuses the first, and has no temporary objects to drop.
    if (found[6].empty()) clearing_.front() = "discard temp";
    clearing_.push_back(client::on_result(
        statements_sql, [this, &driven](const result& now) { compare_statements(now, driven); }));
    if (!found[6].empty()) keep_temporary_objects(db, found[6]);
  }
  const auto pid = hooked["pid"].as<std::int32_t>();
  if (pid != driven.backend_pid() && (!restoring_.empty() || !clearing_.empty())) pooled_pid_ = pid;
  plan();
}

// A reset drops a lease's temporary objects, and empties the tables that the hook left empty. Any
// other change to the hook's objects fails it, so that the next lease gets a new connection.
void session_baseline::keep_temporary_objects(connection& db, const result& found) {
  std::string ids;
  std::string emptied;
  std::string contents;
  std::vector<query> positions;
  for (const row_view row : found) {
    ids.append(ids.empty() ? "" : ", ").append(row["objid"].bytes());
    const auto table = row["identity"].as<std::string>();
    if (row["type"].bytes() == "sequence") {
      const auto [last, is_called] =
          db.fetch_one<std::int64_t, bool>("select last_value, is_called from " + table);
      positions.emplace_back("select pg_catalog.setval($1::pg_catalog.oid, $2, $3)",
                             row["objid"].bytes(), last, is_called);
    }
    if (row["type"].bytes() != "table") continue;
    if (db.fetch_value<bool>("select exists (table " + table + ')')) {
      contents += ", array(select kept.*::pg_catalog.text from " + table + " kept order by 1)";
    } else {
      emptied += (emptied.empty() ? "truncate " : ", ") + table;
    }
  }
  clearing_.emplace_back(dropping_all_but(ids));
  if (!emptied.empty()) clearing_.emplace_back(emptied);
  clearing_.insert(clearing_.end(), positions.begin(), positions.end());
  if (!positions.empty()) clearing_.emplace_back("discard sequences");
  clearing_.push_back(client::on_result(temporary_digest_sql(contents), [this](const result& now) {
    if (!temporary_digest_) temporary_digest_ = now[0][0].bytes();
    if (*temporary_digest_ == now[0][0].bytes()) return;
    throw connection_error{"a lease changed a temporary object that the hook made"};
  }));
}

// Has the next request close those that a lease left, and throws if one of the hook's is gone.
void session_baseline::compare_statements(const result& found, engine& driven) const {
  auto missing =
      std::ranges::count_if(statements_, [](const auto& each) { return each.second.is_from_sql; });
  for (const row_view row : found) {
    const auto known = statements_.find(row["name"].bytes());
    if (known == statements_.end() || known->second.made_at != row["made_at"].bytes()) {
      driven.registry()->drop(std::string{row["name"].bytes()});
    } else if (known->second.is_from_sql) {
      --missing;
    }
  }
  if (missing != 0) throw connection_error{"a lease dropped a statement that the hook prepared"};
}

void session_baseline::plan() {
  const query same_session{same_session_sql, pooled_pid_};
  if (!resets_) {
    if (pooled_pid_) at_acquire_ = client::preceded_by({same_session}, "");
    return;
  }
  std::vector<query> steps = clearing_;
  if (steps.empty()) {
    steps.emplace_back("discard all");
  } else if (pooled_pid_) {
    steps.insert(steps.begin() + 1, same_session);
  }
  // The encoding goes first, since the other values are in it.
  std::map<std::string, std::string> others = client_settings_;
  if (const auto encoding = others.extract("client_encoding")) {
    steps.push_back(setting_all(std::array{std::pair{encoding.key(), encoding.mapped()}}));
  }
  if (!others.empty()) steps.push_back(setting_all(others));
  if (pooled_pid_) {
    at_acquire_ = client::preceded_by(restoring_, client::preceded_by({same_session}, ""));
  } else {
    steps.insert(steps.end(), restoring_.begin(), restoring_.end());
  }
  at_return_ = steps.size() == 1 ? std::move(steps.front()) : client::preceded_by(steps, "");
}

bool session_baseline::shows_other_session(const server_error& failure) const noexcept {
  return pooled_pid_ && failure.statement() == same_session_sql && failure.sqlstate() == "22012";
}

bool session_baseline::learn_lost_settings(const session::settings& reported) {
  if (!resets_) return false;
  if (std::exchange(settings_changes_, reported.changes()) == reported.changes()) return false;
  bool has_learnt = false;
  for (const auto& [name, value] : reported_) {
    if (reported.get(name) != value) has_learnt |= client_settings_.emplace(name, value).second;
  }
  if (has_learnt) plan();
  return has_learnt;
}

}  // namespace pgflume::detail
