// Deletes the rows of a table that a load's input lacks.
#include "load/plan/sync/table_sync.hpp"

#include <algorithm>
#include <cmath>
#include <set>
#include <utility>

#include "base/remedy_text.hpp"
#include "catalog/foreign_keys.hpp"

namespace pgflume::load {
namespace {

// The percentage is rounded to millionths, so that 7 of 1,000 is not over 0.7.
bool is_over_percent(std::uint64_t part, std::uint64_t whole, double percent) {
  return static_cast<long double>(part) * 1e8L >
         static_cast<long double>(whole) * static_cast<long double>(std::round(percent * 1e6));
}

// The server checks the condition now, so that a mistake in it shows before the input is read.
std::string checked_condition(connection& db, const table_name& table, const std::string& given) {
  if (given.empty()) return "true";
  std::string condition = '(' + given + "\n)";  // It may end in a comment.
  try {
    db.describe("select from " + table.own_rows_sql() + " where " + condition);
  } catch (const server_error& cause) {
    if (!cause.fields().sqlstate.starts_with("42")) throw;
    throw usage_error{"cannot apply " + remedy_text("delete_within") + " to " + table.identity +
                      ": " + cause.fields().message};
  }
  return condition;
}

}  // namespace

table_sync::table_sync(connection& db, const load_context& context)
    : db_(db),
      context_(context),
      table_(context.target.name),
      within_(checked_condition(db, table_, context.options.delete_within)),
      facts_(read_merge_facts(db, context.target, context.options.on_conflict)),
      key_(gather_input_keys(db, context, facts_, spool_)) {
  // An empty input is refused for what it is, before a limit or a foreign key can object.
  if (key_ == nullptr) context.source.check_is_not_empty(0);
  unmatched_ = missing_ = list_missing();
  if (within_ != "true" && may_change_keys()) unmatched_ = compare_keys().only_stored;
  if (missing_ > 0) {
    check_limit();
    std::string is_unreferenced = "true";
    for (const std::string& referring :
         catalog::read_referring_queries(db, table_.id, context.loaded_tables)) {
      is_unreferenced += " and not exists (" + referring + ')';
    }
    delete_listed(is_unreferenced);
    has_second_round_ = missing_ > 0 && is_unreferenced != "true";
  }
  db.execute("drop table pg_temp.pgflume_missing");
}

// Sorts the input's keys together with the stored rows that meet `within`. One sort compares keys
// as the index does, NULLs included, and no plan can make it quadratic.
std::string table_sync::compared_rows(const std::string& within) const {
  const merge_sql sql{context_.target, facts_, context_.target.columns};
  std::string values;
  std::string order;
  for (const key_part& part : key_->parts) {
    const std::string name = "part" + std::to_string(&part - key_->parts.data());
    values += ", " + sql.as_indexed(part, part.sql) + " as " + name;
    append_item(order, name + part.collation + " using " + part.less);
  }
  return "(select owner, place, pg_catalog.bool_or(place is null) over same as is_in_input, "
         "pg_catalog.bool_or(place is not null) over same as is_stored "
         "from (select tableoid as owner, ctid as place" +
         values + " from " + table_.own_rows_sql() + " where " + within +
         " union all select null, null" + values + " from " + input_keys_table(table_) +
         ") as every window same as (order by " + order + " range current row)) as sorted";
}

table_sync::comparison table_sync::compare_keys() const {
  const auto [only_stored, only_in_input] = db_.fetch_one<std::uint64_t, std::uint64_t>(
      "select pg_catalog.count(*) filter (where not is_in_input), "
      "pg_catalog.count(*) filter (where not is_stored) from " +
      compared_rows("true"));
  return {only_stored, only_in_input};
}

std::uint64_t table_sync::count_stored(const std::string& within) const {
  return db_.fetch_value<std::uint64_t>("select pg_catalog.count(*) from " + table_.own_rows_sql() +
                                        " where " + within);
}

// A join is faster than the sort, where the server can do it. A full one is never a nested loop.
std::string table_sync::select_missing() const {
  const std::string stored = " from " + table_.own_rows_sql() + " where " + within_;
  if (key_ == nullptr) return "select tableoid as owner, ctid as place" + stored;
  const merge_sql sql{context_.target, facts_, context_.target.columns};
  const auto is_joinable = [&](const key_part& part) {
    return sql.columns[sql.place_of(part.column)].built_in_type != 0;
  };
  if (!key_->is_plain() || key_->are_nulls_equal ||
      !std::ranges::all_of(key_->parts, is_joinable)) {
    return "select owner, place from " + compared_rows(within_) + " where not is_in_input";
  }
  std::string parts;
  for (const std::string& name : std::set(key_->columns.begin(), key_->columns.end()))
    parts.append(", ").append(quote_identifier(name));
  return R"(select "pgflume: owner" as owner, "pgflume: place" as place from ()"
         R"(select tableoid as "pgflume: owner", ctid as "pgflume: place")" +
         parts + stored + ") as t full join " + input_keys_table(table_) + " as s on " +
         sql.has_key_of(*key_, "t") + " where s.ctid is null";
}

// Lists the missing rows by `ctid` in a temporary table, and says how many there are.
std::uint64_t table_sync::list_missing() {
  const std::string making =
      "create temporary table pg_temp.pgflume_missing using heap on commit drop as ";
  return db_.execute(making + select_missing()).rows;
}

// Deletes the listed rows that meet `which`, a condition on `t`. The server's statistics show what
// other tables lose, through any chain of cascades and triggers. Without those, no row can go
// unasked.
void table_sync::delete_listed(const std::string& which) {
  const std::uint64_t stored = context_.target.reaches_out ? count_stored("true") : 0;
  auto before = catalog::read_deletion_counts(db_, table_.id);
  std::uint64_t deleted = 0;
  try {
    deleted = db_.execute("delete from " + stored_rows(table_) +
                          " using pg_temp.pgflume_missing as m where " + is_same_table(table_) +
                          " and t.tableoid = m.owner and t.ctid = m.place and " + which)
                  .rows;
  } catch (const server_error& cause) {
    check_same_table(cause, table_);
    throw;
  }
  if (stored > deleted && count_stored("true") + deleted < stored) {
    throw value_error{"a cascade or a trigger would delete more rows of " + table_.identity +
                      " than the input lacks, as when a row that stays refers to one that goes"};
  }
  missing_ -= deleted;
  done_.deleted += deleted;
  for (const auto& [name, rows] : catalog::read_deletion_counts(db_, table_.id)) {
    if (rows > before[name]) done_.cascaded[name] += rows - before[name];
  }
}

void table_sync::check_limit() const {
  const delete_limit& limit = context_.options.max_delete;
  if (!limit.rows && !limit.percent) return;
  const std::uint64_t stored = count_stored(within_);
  const bool is_over = limit.percent && is_over_percent(missing_, stored, *limit.percent);
  if (!is_over && missing_ <= limit.rows.value_or(missing_)) return;
  throw value_error{"the input lacks " + std::to_string(missing_) + " of the " +
                    std::to_string(stored) + " rows of " + table_.identity +
                    (within_ == "true" ? "" : " that meet " + remedy_text("delete_within")) +
                    ", which is more than " + remedy_text("max_delete") + " allows"};
}

bool table_sync::may_change_keys() const {
  if (key_ == nullptr) return false;
  return facts_.has_before_insert_triggers || facts_.has_before_update_triggers ||
         std::ranges::any_of(context_.target.computed,
                             [&](const computed_column& each) { return key_->reads(each.column); });
}

// Rows were judged by the keys as the input has them, which is wrong if they are stored otherwise.
void table_sync::check_keys_as_read() const {
  const comparison now = compare_keys();
  const std::string key = key_->sql() + " of " + table_.identity;
  if (now.only_stored > unmatched_ - done_.deleted) {
    throw usage_error{
        "a trigger or a volatile expression stored a key " + key +
        " that the input does not have, so " + remedy_text("delete_missing") +
        " cannot tell which rows are missing: give each key as it is stored, as with " +
        remedy_text("computed", key_->columns.at(0) + "=...")};
  }
  if (now.only_in_input == 0 || !facts_.has_before_insert_triggers) return;
  if (!has_second_round_ && (done_.deleted == 0 || *rejected_ == 0)) return;
  throw value_error{
      "a record that was not stored has a key " + key +
      " that no row has, and a BEFORE INSERT trigger might have made another of it, so " +
      remedy_text("delete_missing") + " could delete its row: mend or remove such records"};
}

// A record may have been skipped for a unique value of a row that is about to be deleted.
void table_sync::check_none_skipped_in_vain() const {
  if (key_ == nullptr || context_.options.on_conflict != conflict_action::skip ||
      facts_.named_key || facts_.keys.size() < 2 || compare_keys().only_in_input <= *rejected_) {
    return;
  }
  throw value_error{"a record was skipped for a unique value in " + table_.identity +
                    ", perhaps that of a missing row which can be deleted only last, since others "
                    "refer to it: delete that row first, or find the record with " +
                    remedy_text("on_conflict", "update")};
}

row_tally table_sync::finish() {
  if (may_change_keys()) check_keys_as_read();
  if (has_second_round_) {
    check_none_skipped_in_vain();
    const std::uint64_t listed = list_missing();
    if (listed > std::exchange(missing_, listed)) {
      throw value_error{"the input lacks more rows of " + table_.identity +
                        " after the load than before it, as when a trigger adds rows, so " +
                        remedy_text("delete_missing") + " cannot tell which should go"};
    }
    delete_listed("true");
    db_.execute("drop table pg_temp.pgflume_missing");
  }
  if (key_ != nullptr) db_.execute("drop table " + input_keys_table(table_));
  if (missing_ > 0) {
    context_.job.warn("rows_kept", "a trigger, a rule or a policy kept " +
                                       std::to_string(missing_) +
                                       " of the rows that the input lacks in " + table_.identity);
  }
  return done_;
}

}  // namespace pgflume::load
