// Splits a statement into partitions that other processes read, and reads one or all of them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/arrow_options.hpp>
#include <pgflume/table_export.hpp>

#include "arrow_data.hpp"
#include "failure.hpp"
#include "session.hpp"

namespace pgflume::adbc {

struct partition_request {
  std::uint32_t count = 8;
  /// The exact name of the column whose values split a query.
  std::string split_by;
  /// For a table.
  std::string where;
  /// The names of the session's own settings that functions read, between commas, or `none`.
  std::string settings;
};

/// Holds the snapshot of a statement's partitions, on a connection of its own.
class partitioned_read {
 public:
  partitioned_read(session& owner, const std::string& sql, std::vector<std::string> parameters,
                   const partition_request& request, const arrow_options& options);
  partitioned_read(const partitioned_read&) = delete;
  partitioned_read& operator=(const partitioned_read&) = delete;
  ~partitioned_read() { db_->close(); }

  /// Once.
  held_schema take_schema() noexcept { return std::move(schema_); }
  AdbcPartitions descriptors() const;

 private:
  std::optional<connection> db_;
  std::optional<snapshot_holder> holder_;
  held_schema schema_;
  std::vector<std::string> descriptors_;
};

/// The session gives the login, and the descriptor all else.
ArrowArrayStream read_partition(const std::shared_ptr<session>& owner, std::string_view descriptor);

/// Reads the rows on connections of its own, for which the session gives only the login.
ArrowArrayStream read_table(const std::shared_ptr<session>& owner, const table_selection& rows,
                            table_export_options reading, const arrow_options& options);

}  // namespace pgflume::adbc
