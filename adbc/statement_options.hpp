// The options of an ADBC statement, and how long each lasts.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "ingest.hpp"
#include "partitions.hpp"

namespace pgflume::adbc {

/// An option that speaks of one query or one table, such as a cast, holds for the first that it is
/// used with. The others hold until they are set again.
class statement_options {
 public:
  void set(std::string_view key, const char* value);
  std::optional<std::string> get(std::string_view key) const;

  /// Call it as a query or an ingest starts, with its SQL or its table.
  void use_for(const std::string& subject);
  /// Call it after an ingest has succeeded, or the next one would remove that one's rows.
  void forget_truncation();

  arrow_options for_result() const;
  partition_request for_partitions() const;
  /// Nothing unless the statement is that of the Python package's `read()`.
  std::optional<table_export_options> for_reading() const;
  /// The rows of such a statement, whose SQL is empty if it reads a table.
  table_selection rows_to_read(const std::string& sql, std::vector<std::string> parameters) const;
  ingest_request for_ingest(const std::string& table, bool rounds_by_default) const;

 private:
  struct given_option {
    std::string value;
    /// The query or the table that it has been used with.
    std::optional<std::string> subject{};
  };

  std::map<std::string, given_option, std::less<>> given_;
};

}  // namespace pgflume::adbc
