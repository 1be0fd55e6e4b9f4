#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/arrow_parameters.hpp>

#include "ingest.hpp"
#include "partitions.hpp"
#include "result_set.hpp"

namespace pgflume::adbc {

/// An `AdbcStatement`. All calls but the destructor need its session's lock.
class statement {
 public:
  explicit statement(std::shared_ptr<session> owner) : owner_(std::move(owner)) {}
  statement(const statement&) = delete;
  statement& operator=(const statement&) = delete;
  ~statement() { forget_results("its statement was released"); }

  session& owner() const noexcept { return *owner_; }
  std::shared_ptr<session> shared_owner() const noexcept { return owner_; }

  void set_sql(const char* sql);
  void set_option(std::string_view key, const char* value);
  std::optional<std::string> option(std::string_view key) const;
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
  void forget_results(const char* why) noexcept;
  std::optional<arrow_parameters>& parameters();
  arrow_options result_options() const;
  std::int64_t execute_for_count(std::optional<arrow_parameters> sets, bool may_be_script);

  std::shared_ptr<session> owner_;
  std::optional<std::string> sql_;
  ingest_request ingest_;
  partition_request partitions_;
  std::map<std::string, arrow_cast, std::less<>> casts_;
  /// As they were given.
  std::map<std::string, std::string, std::less<>> options_;
  /// The bound rows are the one until they have been looked at, and then the other.
  held_stream bound_;
  std::optional<arrow_parameters> parameters_;
  std::weak_ptr<result_set> results_;
  std::optional<partitioned_read> partitioned_;
};

}  // namespace pgflume::adbc
