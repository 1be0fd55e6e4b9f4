// Cuts the tables of an export into pieces.
#include "export/table_source.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "base/remedy_text.hpp"
#include "base/sql_text.hpp"
#include "catalog/query_tree.hpp"

namespace pgflume::exporter {
namespace {

constexpr std::string_view renamed_words = "pgflume: the table has lost its name";

std::string start_of_page(std::uint64_t page) { return "'(" + std::to_string(page) + ",0)'"; }

// The planner copies a condition for each member, and estimates a list item by item. So the list is
// a subquery, which it leaves alone, and is searched by halves: each member opens an odd bucket.
std::string is_member_sql(std::vector<oid> members) {
  std::ranges::sort(members);
  std::string bounds;
  for (const std::int64_t member : members)
    append_item(bounds, std::to_string(member) + ',' + std::to_string(member + 1), ",");
  return "pg_catalog.width_bucket(tableoid::pg_catalog.int8, (select '{" + bounds +
         "}'::pg_catalog.int8[])) % 2 <> 0";
}

bool has_own_rows(const catalog::table_member& table) {
  return table.kind == 'r' || table.kind == 'm';
}

// Says why a table cannot be read by ranges of pages, or nothing if it can.
std::string obstacle_to_pages(const catalog::table_tree& tree) {
  if (tree.members.empty()) return "it is a query";
  for (const catalog::table_member& each : tree.members) {
    if (each.kind == 'v') return "it is a view";
    if (each.kind == 'f') return '"' + each.name + "\" is a foreign table";
    if (each.is_temporary) return '"' + each.name + "\" is temporary";
    if (each.kind != 'p' && !(has_own_rows(each) && each.is_heap))
      return '"' + each.name + "\" is not stored as a heap";
  }
  // A query then cannot choose among the members, by `tableoid`.
  return tree.can_read_all_columns ? "" : "the role may read only some of its columns";
}

void check_may_be_filtered(const std::string& table, const table_export_options& options) {
  if (options.enable_row_security) return;
  throw usage_error{"row-level security filters " + table +
                    ", so rows may be missing: use a role that bypasses it, or export only what "
                    "this role may see with " +
                    remedy_text("enable_row_security", "true")};
}

}  // namespace

std::vector<table_source> make_sources(connection& db, const table_snapshot& snapshot,
                                       const table_export_options& options,
                                       detail::job_state& job) {
  const std::vector<catalog::table_tree>& trees = snapshot.look().trees;
  std::map<oid, const catalog::table_tree*> read_whole;
  for (std::size_t at = 0; at < trees.size(); ++at) {
    const table_selection& selection = snapshot.tables()[at];
    if (!selection.columns.empty() || !selection.where.empty()) continue;
    // A table may be chosen both with its children and without.
    const catalog::table_tree*& widest = read_whole[trees[at].id];
    if (widest == nullptr || !selection.without_children) widest = &trees[at];
  }
  std::vector<table_source> sources;
  for (const catalog::table_tree& tree : trees) {
    if (tree.is_filtered) check_may_be_filtered(snapshot.tables()[sources.size()].name, options);
    std::set<oid> ceded;
    for (const catalog::table_member& member : tree.members) {
      const auto child = read_whole.find(member.id);
      if (member.id == tree.id || child == read_whole.end()) continue;
      for (const catalog::table_member& each : child->second->members) ceded.insert(each.id);
    }
    sources.emplace_back(db, snapshot, sources.size(), ceded, options, job);
  }
  return sources;
}

table_source::table_source(connection& db, const table_snapshot& snapshot, std::size_t position,
                           const std::set<oid>& ceded, const table_export_options& options,
                           detail::job_state& job)
    : selection_(snapshot.tables()[position]), tree_(snapshot.look().trees[position]) {
  for (const catalog::table_member& each : tree_.members) {
    if (ceded.contains(each.id)) continue;
    members_.push_back(each.id);
    pages_.push_back(static_cast<std::uint64_t>(each.pages.value_or(0)));
  }
  const bool wants_pieces = options.jobs > 1 || options.part.count > 1;
  const std::string obstacle = wants_pieces ? find_obstacle(db) : std::string{};
  if (!obstacle.empty()) leave_whole(obstacle, options.part, job);
  const bool may_split = wants_pieces && obstacle.empty();
  if (may_split && selection_.split_by.empty()) {
    ranges_ = options.part.count > 1 ? ranges_for_share(pages_, options.part)
                                     : ranges_for_jobs(pages_, options.jobs);
    is_empty_share_ = ranges_.empty();
  }
  const bool is_split = selection_.split_by.empty() ? is_split_by_pages() : may_split;
  // Its query may then run long after the snapshot was taken.
  const bool starts_late = snapshot.tables().size() > 1 || !options.each.snapshot.empty();
  pins_members_ = members_.size() == 1 || (tree_.can_read_all_columns && (starts_late || is_split));
  if (cedes_members() && !pins_members_) {
    throw usage_error{selection_.name +
                      " holds the rows of another table of the export, and a role that may read "
                      "only some of its columns cannot leave those out: export one of the two"};
  }
  if (!selection_.split_by.empty()) {
    values_ = split_by_values(db, selection_, whole(), may_split ? options.jobs : 1,
                              may_split ? options.part : table_part{});
  }
  expected_rows_ = estimate_rows(is_split ? options.part.count : 1);
}

std::optional<std::uint64_t> table_source::estimate_rows(std::uint32_t shares) const {
  if (is_empty_share_) return 0;
  if (!selection_.where.empty() || may_hide_rows() || cedes_members()) return std::nullopt;
  double rows = 0;
  for (const catalog::table_member& each : tree_.members) {
    if (each.kind == 'p' || (has_own_rows(each) && each.pages == 0)) continue;
    if (!has_own_rows(each) || !each.rows_per_page) return std::nullopt;
    // As the planner does, this takes the density at the last count, times the size now.
    rows += *each.rows_per_page * static_cast<double>(each.pages.value_or(0));
  }
  return static_cast<std::uint64_t>(rows) / shares;
}

bool table_source::has_kind(std::string_view kinds) const {
  return std::ranges::find_first_of(tree_.members, kinds, {}, &catalog::table_member::kind) !=
         tree_.members.end();
}

bool table_source::is_temporary() const {
  return std::ranges::any_of(tree_.members, &catalog::table_member::is_temporary);
}

// Each piece is a run of its own, so pieces add up only if all runs would give the same rows.
std::string table_source::find_obstacle(connection& db) const {
  std::string obstacle = obstacle_to_pages(tree_);
  if (selection_.split_by.empty() && !obstacle.empty()) return obstacle;
  if (selection_.where.empty() && !may_hide_rows()) return {};
  const std::string part =
      catalog::unrepeatable_part(db, select_list("", selection_), selection_.parameters);
  return part.empty() ? part : std::string{"with "} + part + " each connection may get other rows";
}

void table_source::leave_whole(const std::string& obstacle, table_part part,
                               detail::job_state& job) {
  const bool is_only_for_pages = obstacle == obstacle_to_pages(tree_);
  const bool could_split_by = is_only_for_pages && !is_temporary();
  job.note(
      "not_split",
      selection_.name + " cannot be split, because " + obstacle + ": " +
          (part.count > 1 ? "share 1 holds all of it" : "one connection reads it") +
          (could_split_by ? ", unless " + remedy_text("split_by") + " names a column to split it by"
                          : ""));
  is_empty_share_ = part.number > 1;
  is_left_to_first_share_ = part.count > 1 && !is_only_for_pages;
}

bool table_source::reaches_further() const {
  return !selection_.where.empty() || may_hide_rows() || !tree_.can_read_all_columns;
}

// No lock keeps a schema from being renamed, and each query looks the name up anew. The planner
// reduces this to true, or fails on a boolean that does not parse.
std::string table_source::name_guard() const {
  return "case when " + quote_literal(selection_.name) + "::pg_catalog.regclass = '" +
         std::to_string(tree_.id) + "'::pg_catalog.oid then 'true' else '" +
         std::string{renamed_words} + "' end::pg_catalog.bool";
}

void table_source::explain_rename(const server_error& cause) const {
  if (cause.fields().message.find(renamed_words) == std::string::npos) return;
  throw error{"the schema of " + selection_.name +
              " was renamed during the export, and that name is now another table's"};
}

row_scope table_source::whole() const {
  if (!selection_.sql.empty()) return {"true"};
  // No lock keeps a table from being attached, and later queries would then see its rows.
  if (!pins_members_ || members_.size() == 1) return {name_guard(), pins_members_};
  return {name_guard() + " and " + is_member_sql(members_)};
}

std::uint64_t table_source::pages() const noexcept {
  return std::accumulate(pages_.begin(), pages_.end(), std::uint64_t{0});
}

std::size_t table_source::pieces() const noexcept {
  return std::max({ranges_.size(), values_.conditions.size(), std::size_t{1}});
}

query table_source::piece(std::size_t number) const {
  if (is_empty_share_) return select_from(selection_, {"false"});
  row_scope scope = whole();
  if (is_split_by_values()) scope.condition += " and " + values_.conditions[number];
  if (is_split_by_pages()) {
    scope.condition += " and ctid >= " + start_of_page(ranges_[number].first) + " and ctid < " +
                       start_of_page(ranges_[number].end);
  }
  return select_from(selection_, scope);
}

std::string table_source::identity() const {
  std::string identity = '\0' + selection_.where;
  for (const std::string& value : selection_.parameters) identity += '\0' + value;
  if (!selection_.sql.empty()) identity += '\0' + selection_.sql;
  if (is_split_by_values()) identity += '\0' + selection_.split_by + '\0' + values_.extent;
  // A share of an earlier release would have split it.
  if (is_left_to_first_share_) identity += '\0';
  return identity;
}

std::string table_source::describe_piece(std::size_t number) const {
  if (is_split_by_values()) {
    return selection_.name + ", range " + std::to_string(number + 1) + " of " +
           std::to_string(pieces()) + " by " + selection_.split_by;
  }
  if (!is_split_by_pages()) return selection_.name;
  return selection_.name + ", pages " + std::to_string(ranges_[number].first) + " to " +
         std::to_string(ranges_[number].end - 1);
}

}  // namespace pgflume::exporter
