// Chooses how a load commits, and runs the load that has only one transaction.
#include "load/commit/commit_policy.hpp"

#include <algorithm>

#include "catalog/commits.hpp"
#include "catalog/unique_keys.hpp"
#include "load/definitions/definitions.hpp"
#include "load/plan/computed_columns.hpp"

namespace pgflume::load {
namespace {

// Says why no way of committing could use several connections, or nothing.
std::string obstacle_to_jobs(const job_context& context, load_team& team) {
  if (context.options.dry_run) return "it is a dry run";
  if (context.options.delete_missing) return "it deletes rows";
  if (context.source.is_database() && team.claimant() == nullptr) return "it can get no other";
  if (context.rejects.is_open() && context.targets.size() > 1)
    return "it sets aside the bad records of several tables";
  // A trigger or an expression may use any table, and must find that as it would in a single
  // transaction.
  for (const std::size_t at : context.to_load) {
    const target_table& table = context.targets[at];
    if (table.fires_triggers) return table.name.identity + " has triggers";
    // A connection cannot reject a key that another has taken and not yet committed.
    if (context.rejects.is_open() && context.adds_plainly() &&
        !catalog::read_unique_keys(team.leader().db(), table.name.id).empty())
      return "it sets aside the records that repeat a unique key";
    const catalog::statement_dependence expressions =
        dependence_of(team.leader(), table.options.computed);
    if (expressions.runs_user_code ||
        expressions.reads_any_of(context.targets.members_of(context.to_load)))
      return "an expression may look at the load's own rows or statements";
  }
  return {};
}

std::string reason_for_one_transaction(const job_context& context, connection& db) {
  if (context.targets.size() == 1) return "the table's rows need one transaction";
  if (catalog::room_for_prepared(db) == 0 && catalog::is_publisher(db))
    return "the database has a publication, and max_prepared_transactions leaves no room";
  return "keys, or the making of new tables, join all tables in one transaction";
}

std::unique_ptr<commit_policy> choose_parallel_policy(const job_context& context, load_team& team,
                                                      bool has_made_tables) {
  const load_options& options = context.options;
  connection& db = team.leader().db();
  const std::vector<catalog::table_behaviour> found = catalog::read_behaviour(db.fetch(
      catalog::behaviour_lookup(context.targets.ids_of(context.to_load), filling_events(options))));
  for (std::size_t at = 0; at < found.size(); ++at)
    context.targets[context.to_load[at]].behaviour = found[at];
  // No other connection sees what the leader's transaction has made or taken over, until it
  // commits.
  const bool is_fresh = !has_made_tables && !context.follows_unfinished_load;
  // An upsert and a computed column use a temporary table, which rules out a prepared transaction.
  const std::size_t room =
      context.adds_plainly() && options.computed.empty() ? catalog::room_for_prepared(db) : 0;
  const std::size_t jobs = options.jobs;
  if (room > 0 && !context.follows_unfinished_load)
    return is_fresh ? all_together(context, team, std::min(jobs, room + 1), true) : nullptr;
  // A subscriber would stop at the journal, or at a parent that is truncated without its children.
  if (context.source.is_database() && !context.rejects.is_open() && !catalog::is_publisher(db)) {
    if (std::unique_ptr<commit_policy> chosen = table_by_table(context, team)) return chosen;
  }
  // After a commit in turn has failed, the message lists the lines that are missing.
  const bool may_commit_in_turn =
      is_fresh && context.targets.size() == 1 && context.source.is_local();
  return may_commit_in_turn ? all_together(context, team, jobs, false) : nullptr;
}

}  // namespace

std::unique_ptr<commit_policy> choose_policy(const job_context& context, load_team& team,
                                             bool has_made_tables) {
  if (context.options.jobs > 1) {
    std::string obstacle = obstacle_to_jobs(context, team);
    if (obstacle.empty()) {
      if (auto chosen = choose_parallel_policy(context, team, has_made_tables)) return chosen;
      obstacle = reason_for_one_transaction(context, team.leader().db());
    }
    context.job.note("one_connection", "the load uses one connection, since " + obstacle);
  }
  return std::make_unique<commit_policy>(context, team);
}

void commit_policy::load() {
  const table_group& tables = context_.to_load;
  std::vector<lock_request> requests;
  request_locks(leader_, context_, tables, requests);
  request_view_locks(leader_, context_, requests);
  if (tables.size() == 1) context_.locks.expect_wait_for(context_.targets[tables[0]].name.identity);
  take_locks(std::move(requests), context_.job);
  loaded = run_task({leader_, context_.source, [&] { context_.job.check(); }}, context_, {tables});
  add_keys(leader_.db(), context_.owed_keys, context_.job);
}

}  // namespace pgflume::load
