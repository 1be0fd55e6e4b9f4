#pragma once

#include <string>
#include <vector>

#include "transfer/load/target.hpp"

namespace pgflume::transfer {

/// `"a", "b"`.
std::string quoted_list(const std::vector<std::string>& names);

/// A temporary table that ends with the transaction, from which rows go on by INSERT. A type with
/// no binary form is text here, as it is in a binary dump.
class staging_table {
 public:
  static constexpr const char* bare_name = "pgflume_staging";
  static constexpr const char* identity = "pg_temp.pgflume_staging";

  /// Where the next rows stand among the input's. A row that waited is `late`, and those that go
  /// before it meanwhile are `overtaking`.
  enum class turn { in_order, overtaking, late };

  /// `target` must outlive this.
  staging_table(connection& db, const load_target& target, conflict_action action);

  /// Creates it if need be. Throws `usage_error` if these columns hold no one key to update by.
  void prepare(const std::vector<std::string>& columns);
  /// Moves the rows on, and says how many were inserted or updated. Throws `value_error` for a late
  /// row with the key of an overtaking one, since the wrong one of them may stay.
  std::uint64_t merge(const format::input_layout& layout);
  void set_turn(turn next) noexcept { turn_ = next; }

 private:
  struct unique_key {
    std::vector<std::string> columns;
    bool is_primary = false;
    bool are_nulls_equal = false;
  };

  const unique_key& key_among(const std::vector<std::string>& columns) const;
  std::string updating(const std::string& rows, const std::vector<std::string>& columns) const;
  void watch_order(const std::vector<std::string>& columns, std::uint64_t merged);
  void check_not_overtaken(const unique_key& key);

  connection& db_;
  const load_target& target_;
  conflict_action action_;
  turn turn_ = turn::in_order;
  std::string definition_;
  std::vector<unique_key> keys_;
  std::vector<std::string> fixed_identities_;
};

}  // namespace pgflume::transfer
