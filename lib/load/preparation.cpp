// Checks that a load's options, source and tables suit each other, before its first row.
#include "load/preparation.hpp"

#include <algorithm>
#include <functional>

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "catalog/asking.hpp"
#include "catalog/relation_list.hpp"

namespace pgflume::load {
namespace {

void require(bool holds, const message_text& complaint) {
  if (!holds) throw usage_error{complaint};
}

const std::string& column_in(const std::string& name) { return name; }
const std::string& column_in(const column_rename& each) { return each.in_file; }
const std::string& column_in(const computed_column& each) { return each.column; }

/// Takes from each table's list the items that `suits` denies it. Some table must keep each item.
template <class List, class Suits>
void keep_suitable(target_tables& targets, const char* option, List list_of, Suits suits) {
  const auto all = list_of(targets[0].options);
  for (const auto& item : all) {
    require(
        std::ranges::any_of(targets.loadable(), [&](std::size_t at) { return suits(at, item); }),
        remedy_text(option) + " names " + quote_identifier(column_in(item)) +
            ", but no table has all the columns that this takes");
  }
  for (const std::size_t at : targets.loadable())
    std::erase_if(list_of(targets[at].options), [&](const auto& item) { return !suits(at, item); });
}

void share_out_columns(target_tables& targets, const table_set_source& source,
                       const std::vector<std::string>& key) {
  const auto is_brought = [&](std::size_t at, const std::string& name) {
    return std::ranges::count(source.tables()[at].columns, name, &format::stored_column::name) != 0;
  };
  const auto is_there = [&](std::size_t at, const std::string& name) {
    return targets[at].name.id == 0 || std::ranges::count(targets[at].columns, name) != 0;
  };
  const auto can_rename = [&](std::size_t at, const column_rename& each) {
    return is_brought(at, each.in_file) && is_there(at, each.in_table);
  };
  const auto can_set = [&](std::size_t at, const computed_column& each) {
    return is_there(at, each.column);
  };
  const auto has_key = [&](std::size_t at, const std::string& /*column*/) {
    return std::ranges::count(targets[at].indexes, key.front()) != 0 ||
           std::ranges::all_of(key, [&](const std::string& name) { return is_there(at, name); });
  };
  keep_suitable(
      targets, "input.omitted", [](load_options & own) -> auto& { return own.input.omitted; },
      is_brought);
  keep_suitable(
      targets, "input.renames", [](load_options & own) -> auto& { return own.input.renames; },
      can_rename);
  keep_suitable(targets, "computed", std::mem_fn(&load_options::computed), can_set);
  keep_suitable(targets, "key", std::mem_fn(&load_options::key), has_key);
}

}  // namespace

void check_options(const refresh_options& options, bool has_connector) {
  const load_options& each = options.each;
  require(each.wire != wire_mode::copy, "a load's wire mode is automatic or text");
  require(each.jobs > 0, "a load needs at least one job");
  require(each.jobs == 1 || has_connector, "a load with more than one job needs a connector");
  require(each.exported_table.empty() || !options.table.empty(),
          remedy_text("exported_table") + " needs the table to fill: give " +
              remedy_text("table", "NAME"));
  require(options.to_schema.empty() || options.table.empty(),
          "the table to fill is named, so name its schema there, and leave out " +
              remedy_text("to_schema"));
  require(!each.dry_run || !options.resume, "a dry run cannot resume a load");
  require(!each.fire_triggers || !options.disable_triggers,
          "give only one of " + remedy_text("fire_triggers", "true") + " and " +
              remedy_text("disable_triggers", "true"));
  require(!each.delete_missing || !each.truncate, "a load that truncates leaves no row for " +
                                                      remedy_text("delete_missing") +
                                                      ": give only one");
  require((!each.delete_missing && each.key.empty()) || each.on_conflict != conflict_action::fail,
          (each.delete_missing ? remedy_text("delete_missing") : "a key") + " needs " +
              remedy_text("on_conflict", "update") + ", or " + remedy_text("on_conflict", "skip"));
  const bool has_limit = each.max_delete.rows || each.max_delete.percent;
  require(each.delete_missing ||
              (!has_limit && each.delete_within.empty() && options.delete_within.empty()),
          remedy_text(has_limit ? "max_delete" : "delete_within") + " needs " +
              remedy_text("delete_missing", "true"));
  const double share = each.max_delete.percent.value_or(0);
  require(share >= 0 && share <= 100,
          "the share of " + remedy_text("max_delete") + " is from 0 to 100 percent");
}

void assign_options(target_tables& targets, const table_set_source& source,
                    const refresh_options& options) {
  const load_options& each = options.each;
  for (std::size_t at = 0; at < targets.size(); ++at) {
    targets[at].options = each;
    targets[at].options.create = each.create && !source.is_database() && targets[at].name.id == 0;
  }
  if (targets.size() == 1) return;
  require(each.input.columns.empty(), remedy_text("input.columns") +
                                          " lists the columns of one table, and the source has " +
                                          std::to_string(targets.size()) + ": give " +
                                          remedy_text("input.renames") + " instead");
  share_out_columns(targets, source, each.key);
}

void assign_delete_conditions(connection& db, const job_context& context,
                              const std::vector<table_condition>& conditions) {
  std::optional<catalog::relation_list> all;
  for (const auto& [pattern, where] : conditions) {
    require(!where.empty(), "a condition of " + remedy_text("delete_within") + " is empty");
    const std::set<oid> matched =
        pattern.empty() ? std::set<oid>{} : (all ? *all : all.emplace(db)).matching_trees(pattern);
    bool is_used = false;
    for (const std::size_t at : context.targets.loadable()) {
      target_table& table = context.targets[at];
      if (pattern.empty() || matched.contains(table.name.id)) {
        std::string& own = table.options.delete_within;
        // A line break ends a trailing comment.
        own = own.empty() ? where : '(' + own + "\n) and (" + where + "\n)";
        is_used = true;
        continue;
      }
      require(std::ranges::none_of(table.members, [&](oid id) { return matched.contains(id); }),
              remedy_text("delete_within") + " for " + pattern + " matches only a partition of " +
                  table.name.identity + ", which is loaded as a whole: name that table");
    }
    require(is_used,
            remedy_text("delete_within") + " for " + pattern + " matches no table of the load");
  }
  for (const std::size_t at : context.targets.loadable()) {
    const source_table& from = context.source.tables()[at];
    if (!from.has_condition || !context.targets[at].options.delete_within.empty()) continue;
    throw usage_error{"only some rows of " + from.name +
                      " are read, so a row that is not among them may be gone, or only left out: "
                      "say which rows may be deleted with " +
                      remedy_text("delete_within", "SQL") + ", or for any row give " +
                      remedy_text("delete_within", "true")};
  }
}

void check_tables_exist(connection& db, const job_context& context,
                        const refresh_options& options) {
  const target_tables& targets = context.targets;
  std::vector<std::string> missing;
  for (std::size_t at = 0; at < targets.size(); ++at) {
    const table_name& name = targets[at].name;
    if (name.id == 0) {
      missing.push_back(name.identity);
    } else if (targets.position_of(name.id) != at) {
      throw usage_error{"the source has two sets of rows for " + name.identity};
    }
  }
  if (missing.empty()) return;
  // The server's own error says what is wrong with a name that the user gave.
  try {
    if (!options.table.empty())
      db.execute({"select $1::pg_catalog.text::pg_catalog.regclass", options.table});
  } catch (const server_error& cause) {
    if (cause.sqlstate() != "42P01" || !context.source.can_make_tables()) throw;
    throw server_error{cause.fields(),
                       "To make the table, give " + remedy_text("create", "true") + '.'};
  }
  throw usage_error{"the target has no table " + some_of(missing) +
                    ": restore the definitions first, as with pg_dump, or make plain tables with " +
                    remedy_text("create", "true")};
}

// Whether a load of files adds to an empty table makes no difference. The savepoint gives the locks
// back, since the load must take its own all at once.
void look_for_rows(target_session& session, const job_context& context) {
  const load_options& options = context.options;
  const bool matters = context.source.is_database() && (!options.truncate || options.jobs > 1);
  for (const std::size_t at : context.targets.loadable()) {
    target_table& table = context.targets[at];
    table.starts_empty = options.truncate;
    if (!matters || !table.name.is_stored_here() || !table.can_be_seen_whole) continue;
    const auto note = [&table](const result& found) {
      table.had_rows = !found.empty();
      table.starts_empty |= found.empty();
    };
    const query look{"select from " + table.name.own_rows_sql() + " limit 1"};
    for (query& each : catalog::undone({client::on_result(look, note)}))
      session.defer(std::move(each));
  }
  if (matters) session.run();
}

void check_source_suits(connection& db, const job_context& context) {
  const std::set<oid> being_read = context.source.tables_locked_in(db);
  const auto is_read = [&](oid id) { return being_read.contains(id); };
  for (const std::size_t at : context.targets.loadable()) {
    const target_table& table = context.targets[at];
    const source_table& from = context.source.tables()[at];
    // The condition on another table may look at this one, as to leave out the rows that it has.
    const bool is_only_consulted =
        from.has_condition && from.name != table.name.identity && !context.options.truncate;
    if (std::ranges::any_of(table.members, is_read) && !is_only_consulted) {
      throw usage_error{"the source is the same database, and reads " + table.name.identity +
                        ", so that table would be its own source"};
    }
    if (table.has_row_security && context.adds_plainly() && table.options.computed.empty()) {
      throw usage_error{
          "row-level security applies to " + table.name.identity +
          ", so the server refuses COPY: use a role that bypasses it, or go by its policies with " +
          remedy_text("on_conflict", "skip")};
    }
  }
  for (const catalog::materialized_view& each : context.views) {
    if (!is_read(each.id)) continue;
    throw usage_error{"the source is the same database, and reads " + each.name +
                      ", so the load would wait for itself"};
  }
}

}  // namespace pgflume::load
