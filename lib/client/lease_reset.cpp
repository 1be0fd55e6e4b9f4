#include <pgflume/detail/lease_reset.hpp>

#include <algorithm>
#include <utility>

#include <pgflume/connection.hpp>

#include "client/engine.hpp"
#include "client/lease_baseline.hpp"

namespace pgflume::detail {
namespace {

// What DISCARD ALL does, but for prepared statements and advisory locks.
constexpr std::array clearing_sql{"close all",    "set session authorization default",
                                  "reset all",    "unlisten *",
                                  "discard temp", "discard sequences"};

static_assert(statement_cache::name_prefix == "pgflume_cached_");
constexpr const char* statements_sql =
    "select name, from_sql, pg_catalog.md5(pg_catalog.timestamptz_send(prepare_time)) as made_at"
    " from pg_catalog.pg_prepared_statement() where not pg_catalog.starts_with(name, "
    "'pgflume_cached_')";

constexpr const char* temporary_names_sql =
    "select (pg_catalog.pg_identify_object_as_address(classid, objid, 0)).object_names[2]"
    " from pg_catalog.pg_depend where refobjid = pg_catalog.pg_my_temp_schema()"
    " and refclassid = 'pg_catalog.pg_namespace'::pg_catalog.regclass";

constexpr const char* digest_sql =
    "select pg_catalog.md5(pg_catalog.concat(current_user, ',', session_user,"
    " array(select (name, setting) from pg_catalog.pg_settings"
    " where source = 'session' and not pg_catalog.starts_with(name, 'transaction_') order by name),"
    " array(select coalesce(pg_catalog.current_setting(name, true), '')"
    " from pg_catalog.unnest($1::pg_catalog.text[]) name)))";

// Has the next request close those that a lease left, and throws if one of the hook's is gone.
void compare_statements(const result& found, engine& driven) {
  static const lease_baseline no_hook;
  const auto& kept = (driven.baseline ? *driven.baseline : no_hook).statements;
  auto missing =
      std::ranges::count_if(kept, [](const auto& each) { return each.second.is_from_sql; });
  for (const row_view row : found) {
    const auto known = kept.find(row["name"].bytes());
    if (known == kept.end() || known->second.made_at != row["made_at"].bytes()) {
      driven.registry()->drop(std::string{row["name"].bytes()});
    } else if (known->second.is_from_sql) {
      --missing;
    }
  }
  if (missing != 0) throw connection_error{"a lease dropped a statement that the hook prepared"};
}

void record_hook(connection& db, const std::function<void(connection&)>& hook) {
  const std::shared_ptr<engine> made = access::state(db);
  hook_record record;
  made->recorder = &record;
  try {
    hook(db);
  } catch (...) {
    made->recorder = nullptr;
    throw;
  }
  made->recorder = nullptr;
  if (access::state(db) != made || db.state() != connection_state::idle) {
    throw usage_error{"on_connect must leave its connection open, and outside a transaction"};
  }

  auto left = std::make_shared<lease_baseline>();
  left->on_notice = made->current_notice_handler();
  if (made->trace().handler) left->on_query = *made->trace().handler;
  made->trace().is_muted = true;
  const query digest{digest_sql, record.dotted_names()};
  const std::vector<result> found = db.pipeline({temporary_names_sql, statements_sql, digest});
  left->digest_query = access::state(digest);
  left->digest = found[2][0][0].as<std::string>();
  made->trace().is_muted = false;
  std::vector<std::string> temporary;
  for (const row_view row : found[0]) temporary.emplace_back(row[0].bytes());
  if (!temporary.empty()) temporary.emplace_back("pg_temp");
  std::erase(temporary, "");
  left->repeated = record.to_repeat(temporary);
  for (const row_view row : found[1]) {
    left->statements[row["name"].as<std::string>()] = {row["made_at"].as<std::string>(),
                                                       row["from_sql"].as<bool>()};
  }
  made->baseline = std::move(left);
  made->keep_statements();
}

}  // namespace

void run_hook(const std::shared_ptr<engine>& made, const std::function<void(connection&)>& hook) {
  if (!hook) return;
  auto db = access::make<connection>(made);
  record_hook(db, hook);
  access::state(db).reset();  // So that its end does not close it.
}

std::optional<query> reset_query(engine& driven, std::chrono::milliseconds limit) {
  if (driven.baseline && !driven.baseline->repeated) return std::nullopt;
  const bool keeps_nothing = !driven.baseline && !driven.has_cache();
  query reset{keeps_nothing ? "discard all" : ""};
  query_state& state = access::state(reset);
  state.timeout = limit;
  state.closes_at_timeout = true;
  if (keeps_nothing) return reset;

  std::vector<query_state>& steps = state.preceding;
  steps.reserve(clearing_sql.size() + 2);
  for (const char* sql : clearing_sql) steps.emplace_back().sql = sql;
  steps.emplace_back().sql = "select pg_catalog.pg_advisory_unlock_all()";
  steps.emplace_back().sql = statements_sql;
  steps.back().on_result = [&driven](const result& found) { compare_statements(found, driven); };
  if (driven.baseline) {
    steps.insert(steps.end(), driven.baseline->repeated->begin(), driven.baseline->repeated->end());
  }
  if (driven.baseline && !std::exchange(driven.has_repeated_hook, true)) {
    steps.push_back(driven.baseline->digest_query);
    steps.back().on_result = [left = driven.baseline](const result& found) {
      if (found[0][0].bytes() != left->digest) {
        throw connection_error{"repeating the hook gave other settings than it had left"};
      }
    };
  }
  return reset;
}

}  // namespace pgflume::detail
