// Empties the tables that a load replaces.
#include "load/plan/truncation.hpp"

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "catalog/asking.hpp"
#include "catalog/foreign_keys.hpp"

namespace pgflume::load {
namespace {

// The savepoint gives the locks back, since the load must take its own all at once.
bool has_rows_in(target_session& session, const target_table& table,
                 const std::vector<oid>& children) {
  const query look{"select from " + table.name.identity + " where tableoid = any ($1) limit 1",
                   children};
  return !session.run(catalog::undone({look}))[1].empty();
}

}  // namespace

void check_can_be_emptied(target_session& session, const job_context& context) {
  const child_rows choice = context.options.children;
  std::vector<oid> emptied = context.targets.members_of(context.targets.loadable());
  for (const std::size_t at : context.targets.loadable()) {
    const target_table& table = context.targets[at];
    const std::vector<oid> children = unlisted_children(context.targets, at);
    if (choice == child_rows::truncate)
      emptied.insert(emptied.end(), children.begin(), children.end());
    if (children.empty() || choice != child_rows::refuse ||
        context.source.tables()[at].without_children)
      continue;
    if (table.can_be_seen_whole && !has_rows_in(session, table, children)) continue;
    throw usage_error{"the tables that inherit from " + table.name.identity +
                      " would keep their rows, which it shows as its own: give " +
                      remedy_text("children", "truncate") + " to empty them too, or " +
                      remedy_text("children", "keep")};
  }
  const std::vector<std::string> keys = catalog::keys_from_outside(session.db(), emptied);
  if (keys.empty()) return;
  throw usage_error{"cannot empty a table to which one outside the load refers: " + some_of(keys) +
                    ". Load that table too, or drop its key"};
}

std::string truncating(const job_context& context, const table_group& tables) {
  std::string list;
  for (const std::size_t at : tables) {
    const table_name& name = context.targets[at].name;
    const bool takes_children = context.options.children == child_rows::truncate &&
                                !unlisted_children(context.targets, at).empty();
    append_item(list, takes_children ? name.identity : name.own_rows_sql());
  }
  return "truncate " + list;
}

}  // namespace pgflume::load
