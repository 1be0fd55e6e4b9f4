// All that a load knows of its source: a set of tables, each of which a reader turns into records.
#pragma once

#include <filesystem>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include <pgflume/refresh.hpp>

#include "files/manifest.hpp"
#include "jobs/worker_group.hpp"
#include "load/source/record_source.hpp"

namespace pgflume::load {

class target_session;

struct source_table {
  /// The quoted name, with its schema. A query has none.
  std::string name;
  std::vector<format::stored_column> columns;
  /// The rows of the tables that inherit from it are not among its own.
  bool without_children = false;
  /// The size as stored, to weigh the table against the others.
  std::uint64_t bytes = 0;
  /// The most shares that can each have a reader of their own.
  std::size_t pieces = 1;
  /// The triggers of the table and its partitions, if the source knows them. A query has none.
  std::optional<std::vector<files::manifest_trigger>> triggers{};
  /// The table is read under a condition, so that some of its rows may be left out.
  bool has_condition = false;
  /// It is a materialized view, or the source does not say.
  bool may_be_materialized_view = false;
  /// A `numeric` with no precision may have become a decimal, which makes 1.50 into 1.5.
  bool has_decimals = false;
};

/// Share `number` of `count`, from 0, of the table at a position.
struct table_share {
  std::size_t first_of(std::size_t pieces) const noexcept { return pieces * number / count; }
  std::size_t end_of(std::size_t pieces) const noexcept { return pieces * (number + 1) / count; }

  std::size_t table = 0;
  std::size_t number = 0;
  std::size_t count = 1;
  /// An estimate of the share's size.
  std::uint64_t bytes = 0;
};

/// Reads one share at a time.
class share_reader {
 public:
  virtual ~share_reader() = default;
  /// The reader and `options` must outlive the result.
  virtual std::unique_ptr<record_source> open(table_share share, const load_options& options) = 0;
  /// Ends a wait for rows, from another thread. Nothing more can be read.
  virtual void interrupt() noexcept {}
};

/// The source is its own first reader.
class table_set_source : public share_reader {
 public:
  /// A directory and a server hold a database's tables, which a load may copy. Files hold records.
  bool is_database() const noexcept { return !identity_.empty(); }
  /// The records come from this machine, so that several connections can share one reader of them.
  virtual bool is_local() const noexcept { return true; }
  /// The source has the names and the types that a new table needs.
  virtual bool can_make_tables() const noexcept { return true; }
  const std::vector<source_table>& tables() const noexcept { return tables_; }
  const std::vector<files::sequence_position>& sequences() const noexcept { return sequences_; }
  /// Tells the source from others, in any process. Files have none.
  const std::string& identity() const noexcept { return identity_; }

  /// Called once the tables are found, and before any is locked. `table` is the first of them.
  virtual void before_locks(target_session& /*leader*/, oid /*table*/) {}
  /// Makes a reader for the thread that calls this, or null if the source itself can serve that
  /// thread too. Throws if there can be no more.
  virtual std::unique_ptr<share_reader> add_reader(jobs::worker_group& /*group*/) { return {}; }
  /// Gives the target's tables that the source is itself reading, in the same database.
  virtual std::set<oid> tables_locked_in(connection& /*target*/) const { return {}; }

 protected:
  std::vector<source_table> tables_;
  std::vector<files::sequence_position> sequences_;
  std::string identity_;
};

/// Throws unless the directory is a whole export. If `table` is not empty, the source has only the
/// table that is to fill that one.
std::unique_ptr<table_set_source> open_directory(const std::filesystem::path& directory,
                                                 const std::string& table,
                                                 const refresh_options& options,
                                                 detail::job_state& job);

}  // namespace pgflume::load
