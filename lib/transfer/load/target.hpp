#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/load.hpp>

#include "format/copy_encoder.hpp"

namespace pgflume::transfer {

/// The table that a load fills, as found before its transaction.
struct target_name {
  /// Quoted, with its schema.
  std::string identity;
  /// As the server's messages give it.
  std::string bare;
  char kind = 'r';
  bool can_lock = false;
  /// What `identity` must still stand for: renaming a schema takes no lock on its tables.
  oid id = 0;
};

/// What a load must know of its table and of the table's partitions.
struct load_target {
  target_name name;
  std::vector<format::table_column> columns{};
  format::input_settings settings{};
  std::string client_encoding{};
  /// The columns of each constraint and unique index, by its name.
  std::map<std::string, std::vector<std::string>> constraint_columns{};
  /// The foreign keys that refer to the table itself.
  std::set<std::string> own_keys{};
  /// Why several statements might not do what one does, or nothing.
  std::string needs_one_statement{};
  bool has_statement_triggers = false;
  /// The user's own, which see all the rows of a statement.
  bool has_after_row_triggers = false;
  /// Something checks rows after their COPY has read them, and so names no line.
  bool has_late_checks = false;
  bool has_inheritance_children = false;
  bool can_freeze = false;
  /// Every column has a binary form. COPY asks that even of those that it does not fill.
  bool takes_binary = false;
};

std::vector<std::string> names_of(const std::vector<format::table_column>& columns);

target_name find_target(connection& db, std::string_view table);

enum class target_lock { to_add_rows, to_truncate };

/// Inside a transaction. Keeps the columns and the triggers as they are.
void lock_target(connection& db, const target_name& name, target_lock purpose);

/// After the lock.
load_target inspect_target(connection& db, const target_name& name, conflict_action on_conflict);

/// Outside any transaction: a note for each of `columns` whose sequence would repeat a value.
std::vector<std::string> sequences_left_behind(connection& db, const load_target& target,
                                               const std::set<std::string>& columns);

}  // namespace pgflume::transfer
