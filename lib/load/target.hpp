// What a load must know of one table in order to write rows to it.
#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <pgflume/load.hpp>

#include "catalog/tables.hpp"
#include "catalog/write_rules.hpp"
#include "client/copy_in/column_sequences.hpp"
#include "client/copy_in/table_columns.hpp"
#include "format/copy_encoder.hpp"
#include "load/source/record_source.hpp"
#include "load/target_session.hpp"

namespace pgflume::load {

using catalog::table_name;
using detail::column_sequence;

/// A computed column whose value is the same for every record.
struct constant_column {
  format::table_column column;
  bool is_null = false;
  std::string text{};
  std::string binary{};
};

/// A column whose default draws on a sequence that the role does not own. No row may leave it out.
struct unshielded_default {
  /// Throws `usage_error`.
  [[noreturn]] void refuse() const;

  std::string column;
  std::string sequence;
};

struct load_target : client::table_description {
  table_name name{};
  format::input_settings settings{};
  std::string client_encoding{};
  /// The columns of each constraint and unique index, by its name.
  std::map<std::string, std::vector<std::string>> constraint_columns{};
  /// The names of the foreign keys that refer to the table itself.
  std::set<std::string> own_keys{};
  /// See `catalog::traits_sql`.
  bool reaches_out = true;
  bool has_indexes = true;
  catalog::table_behaviour behaviour{};
  bool can_freeze = false;
  /// The load may run the deferred checks while it writes this table. It may not inside the
  /// caller's transaction, or while the rows of other tables are still to come.
  bool runs_deferred_checks = true;
  /// Every column has a binary form. COPY asks that even of the columns that it does not fill.
  bool takes_binary = false;
  std::vector<column_sequence> sequences{};
  std::vector<computed_column> computed{};
  /// The source adds these to each record, as if its input had them.
  std::vector<constant_column> constants{};
  /// The unique key that the options name, if they do.
  std::vector<std::string> key{};
  /// The defaults that a dry run must not run.
  std::vector<unshielded_default> unshielded{};
  /// An earlier run began this load, and left the table without any of its records.
  bool is_resumed = false;
};

/// Reads the table's definition, after its lock, and changes the settings that `inputs` need. It
/// does not read `sequences` again if the job has them.
load_target inspect_target(target_session& session, const table_name& name,
                           const load_options& options,
                           const std::vector<input_description>& inputs,
                           std::optional<std::vector<column_sequence>> sequences = {});

/// The events of the statements that fill a table: see `catalog::trigger_event`.
std::int16_t filling_events(const load_options& options);

/// Throws `error` unless each name still stands for its table.
void check_identities(target_session& session, const std::vector<table_name>& names);

/// A condition that fails its statement if the name has come to stand for another table. The server
/// works it out once, right after it has looked up the statement's own table.
std::string is_same_table(const table_name& name);
/// Throws `error` if that condition is the cause.
void check_same_table(const server_error& cause, const table_name& name);

}  // namespace pgflume::load
