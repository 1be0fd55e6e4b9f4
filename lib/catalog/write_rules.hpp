// Reads the triggers, defaults and constraints that a write to a table and its partitions will
// meet.
#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>
#include <vector>

#include <pgflume/connection.hpp>

#include "client/copy_in/table_column.hpp"

namespace pgflume::catalog {

/// The bits of `pg_trigger.tgtype` that say what sets a trigger off.
enum trigger_event : std::int16_t {
  for_each_row = 1,
  before_event = 2,
  on_insert = 4,
  on_delete = 8,
  on_update = 16,
  on_truncate = 32
};

/// A condition on a row of `pg_trigger`: a user made it, and it serves no key. PostgreSQL 14 marks
/// a partition's clone of such a trigger as internal too.
inline constexpr const char* is_user_trigger_sql = R"((not tgisinternal or tgparentid <> 0
  and tgfoid not in (select oid from pg_catalog.pg_proc where proname = 'unique_key_recheck')
  and tgname !~ '^RI_ConstraintTrigger'))";

struct trigger {
  oid table = 0;
  /// The table's quoted name, with its schema.
  std::string table_name;
  std::string name;
  /// Says what the trigger does and when, in the same way in every database: the function's name
  /// without its schema, its arguments, and the bits of `events`.
  std::string action;
  std::int16_t events = 0;
  /// The words of ALTER TABLE that give it its present state, such as "enable always".
  std::string enabling;
  /// The trigger is enabled for this session's `session_replication_role`.
  bool fires = false;
  bool is_deferrable = false;
};

/// The users' triggers on exactly these tables. A trigger comes before its clones on partitions.
std::vector<trigger> read_triggers(connection& db, const std::vector<oid>& tables);

/// Says what the table $1 may have, which spares a load the slow questions that cannot apply. A
/// write `reaches_out` of it by a trigger, a key or a rule, or if it is no plain table.
inline constexpr const char* traits_sql = R"(
select relkind <> 'r' or relispartition or relhasrules or relhastriggers as reaches_out,
  relhasindex as has_indexes, relchecks > 0 or exists (select from pg_catalog.pg_attribute
    where attrelid = $1 and (atthasdef or attidentity <> '')) as has_expressions
from pg_catalog.pg_class where oid = $1)";

struct table_behaviour {
  /// Says what may tell several statements from one, as in "triggers", or nothing.
  std::string needs_one_statement() const;

  bool has_statement_triggers = false;
  bool has_after_row_triggers = false;
  bool has_user_triggers = false;
  /// The triggers that check keys count too.
  bool has_any_triggers = false;
  bool has_deferrable_triggers = false;
  bool has_foreign_rows = false;
  /// A default or a check calls a user's function that is not immutable, or reads the statement's
  /// time. A load also sets this for a computed column that can tell statements apart.
  bool runs_user_code = false;
  bool refers_to_itself = false;
  /// A column's type may have no binary form that means the same in every database.
  bool may_lack_binary_form = false;
  /// Under a deferrable unique key, an update may take a value that only a later one frees.
  bool may_swap_values = false;
};

/// Only the triggers that one of `events` sets off count: see `trigger_event`.
query behaviour_lookup(const std::vector<oid>& tables, std::int16_t events);
std::vector<table_behaviour> read_behaviour(const result& found);

/// Finds the `columns` of each constraint and unique index of a table and its partitions, by its
/// name, and the names of the foreign keys that refer to the table itself.
query ask_constraints(oid table, std::map<std::string, std::vector<std::string>>& columns,
                      std::set<std::string>& own_keys);

struct column_rules {
  /// The type under any domains, with and without its modifier.
  std::string sized_type;
  std::string unsized_type;
  /// Empty, or a whole COLLATE clause.
  std::string collation;
  /// SQL, or nothing. It may be the domain's default, or draw on an identity's sequence.
  std::string default_value;
  bool is_generated = false;
  bool is_fixed_identity = false;
  bool is_not_null = false;
  /// A CHECK or a domain looks at the column.
  bool is_checked = false;
  /// The column is in a foreign key.
  bool refers = false;
};

/// What holds for a partition counts for the whole table. Only the users' triggers count.
struct write_rules {
  std::map<std::string, column_rules> columns;
  bool has_row_triggers = false;
  bool has_before_insert_triggers = false;
  bool has_before_update_triggers = false;
  /// A policy, a generated column or a CHECK of the whole row may refuse any column's value.
  bool checks_whole_rows = false;
  bool has_insert_rules = false;
};

write_rules read_write_rules(connection& db, oid table,
                             const std::vector<client::table_column>& columns);

}  // namespace pgflume::catalog
