#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/transaction.hpp>

#include "export/export_plan.hpp"

namespace pgflume::exporter {

/// What follows a connection's last query: a look at the settings, the job's checks, and the
/// commit. They go in the query's own round trip where they can. A transaction that has written is
/// never committed there, since the sink may yet fail.
class export_ending {
 public:
  explicit export_ending(connection& db) : db_(db) {}
  export_ending(const export_ending&) = delete;
  export_ending& operator=(const export_ending&) = delete;

  /// The settings must have stayed as this plan found them.
  void expect_settings_of(const export_plan& plan) { plans_.push_back(&plan); }
  /// The tables that were read must be as the snapshot saw them, but for new partitions under the
  /// `pinned` ones.
  void expect_unchanged_tables(const std::vector<oid>& pinned = {}) { pinned_ = pinned; }
  void expect_no_new_table() noexcept { refuses_new_table_ = true; }
  /// Says that the transaction is the job's own, and that its encoding is the session's.
  void allow_commit() noexcept { may_commit_ = true; }

  /// The last query, with all that follows it.
  query after(query last);
  /// Call it with that query's error. True if that only held the commit back: the rows are all
  /// there, and the transaction goes on.
  bool recover(const server_error& cause);

  /// Runs the checks unless they have run. Throws unless all is as expected.
  void finish();
  /// Whether the transaction is still open, and may have written.
  bool may_have_written() const;
  /// Commits, unless that is done.
  void commit(transaction& own) const;

 private:
  enum class stage { reading, checked, asking_to_commit, committing, committed };

  query reaching(stage next, query statement);
  std::vector<query> all_checks();

  connection& db_;
  std::vector<const export_plan*> plans_;
  /// Nothing if the tables need no check.
  std::optional<std::vector<oid>> pinned_;
  bool refuses_new_table_ = false;
  std::string fault_;
  types::session_settings settings_;
  bool may_commit_ = false;
  stage stage_ = stage::reading;
};

}  // namespace pgflume::exporter
