// One connection's load of one table, or of a share of it: from its inputs to its indexes.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "load/job_context.hpp"
#include "load/plan/sync/table_sync.hpp"
#include "load/plan/table_writer.hpp"

namespace pgflume::load {

/// What the tables of one transaction settle for each of them.
struct table_turn {
  table_share share;
  /// The table to write to, which is a temporary one on a cycle of keys.
  table_name name;
  /// The tables and partitions that the transaction loads.
  std::vector<oid> members{};
  /// The table was truncated since the latest savepoint, as FREEZE requires.
  bool is_just_truncated = false;
  bool runs_deferred_checks = true;
  std::vector<unshielded_default> unshielded{};
  /// Goes back to the start of a transaction that has no other table, and truncates again.
  std::function<void()> undo_all{};
  /// Drops foreign keys, once the input has turned out large, and says whether any are off. It is
  /// empty if indexes and keys must stay. Its argument says whether the input is a pipe.
  std::function<bool(bool)> drop_keys{};
};

class table_load {
 public:
  /// Starts to read, and has a sync delete its first rows.
  table_load(const worker& by, const job_context& job, table_turn turn);

  /// Loads the records, and builds the indexes that it has dropped.
  void load();
  /// Lets go of all that only `blame_by_key()` needs.
  void release();
  /// Has a sync delete its last rows. Call it once all tables are loaded, children first.
  loaded_table finish();
  const table_writer& writer() const { return writer_.value(); }

 private:
  void while_reading(const std::function<void()>& step);
  void write();

  const worker& by_;
  const job_context& job_;
  table_turn turn_;
  loaded_table done_;
  bool is_pipe_ = false;
  bool has_own_savepoint_ = false;
  std::shared_ptr<table_feed> feed_;
  std::shared_ptr<load_target> target_;
  std::optional<load_context> context_;
  std::optional<table_writer> writer_;
  std::optional<table_sync> sync_;
};

/// Appends the source's table at `position` to a table that the connection's transaction has made.
void fill_new_table(connection& db, share_reader& reader, std::size_t position,
                    const std::string& name, const load_options& options, detail::job_state& job);

/// Call it while handling the error of an index or a key that is built last.
[[noreturn]] void explain_late_failure(const server_error& cause, const table_writer& writer);

}  // namespace pgflume::load
