#include "export/export_ending.hpp"

#include <utility>

#include "catalog/locked_tables.hpp"
#include "client/together.hpp"

namespace pgflume::exporter {
namespace {

// Only an error makes the server skip a statement that has been sent. A change of encoding would be
// undone before it was reported.
constexpr const char* commit_guard_sql = R"( or pg_catalog.current_setting('client_encoding') <> $1
  then 'pgflume: no fault, but the commit must wait for the output' else 'true'
  end::pg_catalog.bool)";

}  // namespace

query export_ending::reaching(stage next, query statement) {
  auto take = detail::access::state(statement).on_result;
  return client::on_result(std::move(statement),
                           [this, next, take = std::move(take)](const result& found) {
                             if (take) take(found);
                             stage_ = next;
                           });
}

std::vector<query> export_ending::all_checks() {
  std::vector<query> all;
  if (pinned_)
    all.push_back(
        catalog::ask_for_changed_table(fault_, catalog::late_partitions::refused, *pinned_));
  if (refuses_new_table_) all.push_back(catalog::ask_for_new_table(fault_));
  all.push_back(reaching(stage::checked, catalog::ask_settings(db_, settings_)));
  return all;
}

query export_ending::after(query last) {
  std::vector<query> following = all_checks();
  if (may_commit_) {
    const std::string guard =
        std::string{"select case when "} + catalog::may_have_written_sql + commit_guard_sql;
    following.push_back(reaching(stage::asking_to_commit, "savepoint pgflume_ending"));
    following.push_back(reaching(stage::committing, {guard, catalog::encoding_of(db_)}));
    following.push_back(reaching(stage::committed, "commit"));
  }
  return client::followed_by(std::move(last), following);
}

bool export_ending::recover(const server_error& cause) {
  if (stage_ != stage::asking_to_commit || cause.sqlstate() == "57014") return false;
  stage_ = stage::checked;
  db_.execute("rollback to pgflume_ending");
  return true;
}

void export_ending::finish() {
  // Outside a transaction, the server has printed every value, and no table was locked.
  if (stage_ == stage::reading && db_.state() != connection_state::idle) {
    client::fetch_together(db_, all_checks());
  }
  for (const export_plan* plan : plans_) plan->check_settings(db_, settings_);
  if (!fault_.empty()) throw error{fault_};
}

bool export_ending::may_have_written() const {
  return stage_ != stage::committed &&
         db_.fetch_value<bool>(std::string{"select "} + catalog::may_have_written_sql);
}

void export_ending::commit(transaction& own) const {
  if (stage_ != stage::committed) own.commit();
}

}  // namespace pgflume::exporter
