#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <vector>

#include <pgflume/arrow_options.hpp>
#include <pgflume/connection.hpp>

#include "format/arrow/field.hpp"

namespace pgflume::transfer {

/// How the rows of one shape become Arrow batches. Any number of threads may use it.
class arrow_plan {
 public:
  /// Describes `sample` without running it.
  arrow_plan(connection& db, const query& sample, const arrow_options& options);

  const std::vector<format::arrow::field>& fields() const noexcept { return fields_; }
  std::size_t batch_bytes() const noexcept { return batch_bytes_; }

  /// Asks for each column in the format that its builder reads.
  query adapt(const query& statement) const;
  /// Both throw unless things are as the plan found them.
  void check_columns(const column_list& actual) const;
  void check_encoding(const connection& db) const;

 private:
  column_list columns_;
  std::string encoding_;
  std::vector<format::arrow::field> fields_;
  std::size_t batch_bytes_;
};

/// Throws `usage_error` for a cast whose column is in none of the plans.
void check_casts_apply(std::span<const arrow_plan> plans, const arrow_options& options);

}  // namespace pgflume::transfer
