// ADBC's statement: a query, an ingest or a split into partitions.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include <pgflume/arrow_parameters.hpp>

#include "result_set.hpp"
#include "statement_options.hpp"

namespace pgflume::adbc {

/// An `AdbcStatement`. All calls but the destructor need its session's lock.
class statement {
 public:
  explicit statement(std::shared_ptr<session> owner)
      : owner_(std::move(owner)), id_(owner_->number_statement()) {}
  statement(const statement&) = delete;
  statement& operator=(const statement&) = delete;
  ~statement() = default;

  session& owner() const noexcept { return *owner_; }
  std::shared_ptr<session> shared_owner() const noexcept { return owner_; }

  session::statement_id id() const noexcept { return id_; }

  void set_sql(const char* sql);
  void set_option(std::string_view key, const char* value);
  std::optional<std::string> option(std::string_view key);
  /// The next execution uses them up.
  void bind(held_stream rows);
  /// Nothing is kept on the server, so that a pooler in transaction mode works.
  void prepare() const;

  /// `out` may be null. Gives the number of rows, or -1.
  std::int64_t execute(ArrowArrayStream* out);
  held_schema describe();
  /// Their snapshot lasts until the statement runs again, or is released.
  partitioned_read& partition();

 private:
  const std::string& sql() const;
  void start_on(const std::string& subject);
  std::optional<arrow_parameters>& parameters();
  std::vector<std::string> take_parameters_as_text();
  std::int64_t execute_for_count(std::optional<arrow_parameters> sets);

  std::shared_ptr<session> owner_;
  session::statement_id id_;
  /// At most one of these two is set.
  std::optional<std::string> sql_;
  std::optional<std::string> ingest_table_;
  statement_options options_;
  /// The bound rows are the one until they have been looked at, and then the other.
  held_stream bound_;
  std::optional<arrow_parameters> parameters_;
  std::shared_ptr<result_set> results_;
  std::optional<partitioned_read> partitioned_;
  /// The counts of the last execution, if that was an ingest and succeeded.
  std::optional<load_summary> ingested_;
};

}  // namespace pgflume::adbc
