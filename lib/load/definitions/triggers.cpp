// Decides which triggers a load turns off, and turns them off for its transaction.
#include <algorithm>
#include <set>

#include <pgflume/identifier.hpp>

#include "base/remedy_text.hpp"
#include "load/definitions/definitions.hpp"

namespace pgflume::load {
namespace {

// A trigger may have another name in the source, unless the target has one of that name too.
bool is_in_source(const catalog::trigger& ours,
                  const std::set<std::pair<oid, std::string>>& our_names,
                  const source_table& source) {
  if (!source.triggers) {
    throw usage_error{
        "the directory does not record whether its rows have been through the trigger " +
        quote_identifier(ours.name) + " of " + ours.table_name + ": give " +
        remedy_text("disable_triggers", "true") + " if they have, or else " +
        remedy_text("fire_triggers", "true")};
  }
  return std::ranges::any_of(*source.triggers, [&](const files::manifest_trigger& theirs) {
    return theirs.action == ours.action &&
           (theirs.name == ours.name || !our_names.contains({ours.table, theirs.name}));
  });
}

// The source gives its children's rows as the table's own, and such a trigger may pass them on.
bool may_route_rows(const catalog::trigger& each, const job_context& context, std::size_t table) {
  constexpr int before_each_insert =
      catalog::for_each_row | catalog::before_event | catalog::on_insert;
  return (each.events & before_each_insert) == before_each_insert &&
         !context.source.tables()[table].without_children &&
         !unlisted_children(context.targets, table).empty();
}

[[noreturn]] void refuse_trigger(const catalog::trigger& each, bool disables_all) {
  const std::string trigger =
      "the trigger " + quote_identifier(each.name) + " of " + each.table_name;
  if (disables_all) throw usage_error{"only the table's owner can turn off " + trigger};
  throw usage_error{"the source's rows have been through " + trigger +
                    " already, and only the table's owner can turn it off: load as that role, or "
                    "let it fire again with " +
                    remedy_text("fire_triggers", "true")};
}

}  // namespace

void choose_triggers(connection& db, const job_context& context, bool disables_all) {
  const load_options& options = context.options;
  const int events = filling_events(options) | (options.truncate ? catalog::on_truncate : 0) |
                     (options.delete_missing ? catalog::on_delete : 0);
  target_tables& targets = context.targets;
  std::vector<std::string> spared;
  const std::vector<catalog::trigger> triggers =
      catalog::read_triggers(db, targets.members_of(targets.loadable()));
  std::set<std::pair<oid, std::string>> names;
  for (const catalog::trigger& each : triggers) names.emplace(each.table, each.name);
  for (const catalog::trigger& each : triggers) {
    const std::size_t at = targets.position_of(each.table).value();
    target_table& table = targets[at];
    if (!each.fires || (!disables_all && (each.events & events) == 0)) continue;
    if (!disables_all &&
        (!table.is_copied || options.fire_triggers || may_route_rows(each, context, at) ||
         !is_in_source(each, names, context.source.tables()[at]))) {
      table.fires_triggers = true;
      table.fires_deferrable_triggers |= each.is_deferrable;
      continue;
    }
    if (!table.is_owned) refuse_trigger(each, disables_all);
    table.triggers_to_turn_off.push_back(each);
    if (!disables_all && each.table == table.name.id)
      spared.push_back(each.name + " of " + each.table_name);
  }
  if (spared.empty()) return;
  context.job.note("triggers_off", "a copy does not fire these triggers, unless you give " +
                                       remedy_text("fire_triggers", "true") + ": " +
                                       some_of(spared));
}

void switch_triggers(target_session& session, const target_tables& targets,
                     const table_group& tables, bool on) {
  for (const std::size_t at : tables) {
    for (const catalog::trigger& each : targets[at].triggers_to_turn_off) {
      session.defer("alter table only " + each.table_name + ' ' + (on ? each.enabling : "disable") +
                    " trigger " + quote_identifier(each.name));
    }
  }
}

}  // namespace pgflume::load
