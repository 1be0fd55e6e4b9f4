#include "transfer/load/merge/merge.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/identifier.hpp>

namespace pgflume::transfer {
namespace {

constexpr const char* order_column = "\"pgflume: order\"";
constexpr const char* overtakers = "pg_temp.pgflume_overtakers";

// Those that ON CONFLICT can name by their columns. `indnullsnotdistinct` is new in PostgreSQL 15.
constexpr const char* keys_sql = R"(
select array(select attname::pg_catalog.text from pg_catalog.pg_attribute
             where attrelid = indrelid
               and attnum = any ((indkey::pg_catalog.int2[])[:indnkeyatts - 1]) order by attnum),
  indisprimary, coalesce(pg_catalog.to_jsonb(i) ->> 'indnullsnotdistinct' = 'true', false)
from pg_catalog.pg_index i
where indrelid = $1::pg_catalog.text::pg_catalog.regclass and indisunique and indisvalid
  and indimmediate and indexprs is null and indpred is null)";

constexpr const char* merge_columns_sql = R"(
select attname::pg_catalog.text, attidentity = 'a',
  pg_catalog.format_type(atttypid, atttypmod) || case when attcollation = 0 then ''
    else ' collate ' || attcollation::pg_catalog.regcollation::pg_catalog.text end
from pg_catalog.pg_attribute
where attrelid = $1::pg_catalog.text::pg_catalog.regclass and attnum > 0 and not attisdropped)";

bool has(const std::vector<std::string>& names, const std::string& name) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

value_error overtaken(const std::string& key) {
  return value_error{
      "the input repeats " + key +
      " in a row that a foreign key or a trigger refused at first, so the wrong row could stay: "
      "remove the repeat, put parents before their children, or load without a reject file"};
}

// The cast names no modifier, since it would cut a value short where the INSERT refuses it.
std::string typed_rows(const format::input_layout& layout) {
  std::string sql = "(select ";
  for (const format::table_column& each : layout.columns) {
    const std::string name = quote_identifier(each.name);
    if (!each.has_binary_input) sql += name + "::" + each.base_type_name + " as ";
    sql += name + ", ";
  }
  return sql + order_column + " from " + staging_table::identity + ") as typed";
}

}  // namespace

std::string quoted_list(const std::vector<std::string>& names) {
  std::string list;
  for (const std::string& name : names) list += (list.empty() ? "" : ", ") + quote_identifier(name);
  return list;
}

staging_table::staging_table(connection& db, const load_target& target, conflict_action action)
    : db_(db), target_(target), action_(action) {
  for (const row& each : db.rows({keys_sql, target.name.identity})) {
    keys_.push_back(
        {each[0].as<std::vector<std::string>>(), each[1].as<bool>(), each[2].as<bool>()});
  }
  for (const row& each : db.rows({merge_columns_sql, target.name.identity})) {
    const auto name = each[0].as<std::string>();
    const auto column = std::ranges::find(target.columns, name, &format::table_column::name);
    const bool is_text = column != target.columns.end() && !column->has_binary_input;
    definition_ += quote_identifier(name) + ' ' +
                   (is_text ? "pg_catalog.text" : each[2].as<std::string>()) + ", ";
    if (each[1].as<bool>()) fixed_identities_.push_back(name);
  }
}

void staging_table::prepare(const std::vector<std::string>& columns) {
  if (action_ == conflict_action::update) key_among(columns);
  // A rollback to a savepoint may have taken it away.
  if (db_.fetch_value<bool>({"select pg_catalog.to_regclass($1) is null", identity})) {
    db_.execute(std::string{"create temporary table "} + identity + " (" + definition_ +
                order_column +
                " pg_catalog.int8 generated always as identity (cache 10000)) on commit drop");
  }
}

const staging_table::unique_key& staging_table::key_among(
    const std::vector<std::string>& columns) const {
  const unique_key* chosen = nullptr;
  bool has_rival = false;
  for (const unique_key& key : keys_) {
    const auto is_loaded = [&](const std::string& name) { return has(columns, name); };
    if (!std::all_of(key.columns.begin(), key.columns.end(), is_loaded)) continue;
    if (key.is_primary) return key;
    has_rival |= chosen != nullptr && chosen->columns != key.columns;
    chosen = &key;
  }
  if (chosen != nullptr && !has_rival) return *chosen;
  throw usage_error{"to update on a conflict, the input must hold the primary key of " +
                    target_.name.identity + " or exactly one of its unique keys, and it holds " +
                    (has_rival ? "several of those" : "none") +
                    " (a key that is deferrable, partial or on an expression does not count)"};
}

// One statement may not update a row twice, so only the last row of each key goes on.
std::string staging_table::updating(const std::string& rows,
                                    const std::vector<std::string>& columns) const {
  const unique_key& key = key_among(columns);
  const std::string key_list = quoted_list(key.columns);
  std::string changes;
  for (const std::string& name : columns) {
    if (has(key.columns, name) || has(fixed_identities_, name)) continue;
    changes += changes.empty() ? "update set " : ", ";
    changes += quote_identifier(name) + " = excluded." + quote_identifier(name);
  }
  return std::string{"(select *, pg_catalog.max("} + order_column + ") over (partition by " +
         key_list + ") as \"pgflume: last\" from " + rows + ") as staged where " + order_column +
         " = \"pgflume: last\"" +
         (key.are_nulls_equal ? "" : " or pg_catalog.num_nulls(" + key_list + ") > 0") +
         " order by " + order_column + " on conflict (" + key_list + ") do " +
         (changes.empty() ? "nothing" : changes);
}

void staging_table::check_not_overtaken(const unique_key& key) {
  const std::string list = quoted_list(key.columns);
  const std::string of_each =
      key.are_nulls_equal ? "" : " where pg_catalog.num_nulls(" + list + ") = 0";
  const result met = db_.fetch("select row(" + list + ")::pg_catalog.text from (select " + list +
                               " from " + identity + of_each + " intersect select " + list +
                               " from " + overtakers + ") as met limit 1");
  if (met.size() == 0) return;
  // A bad row is rejected, and then its order does not matter.
  db_.execute("set constraints all immediate");
  throw overtaken("the key (" + list + ")=" + met[0][0].as<std::string>());
}

void staging_table::watch_order(const std::vector<std::string>& columns, std::uint64_t merged) {
  if (db_.fetch_value<bool>({"select pg_catalog.to_regclass($1) is null", overtakers})) {
    db_.execute(std::string{"create temporary table "} + overtakers + " on commit drop as table " +
                identity + " with no data");
  }
  if (turn_ == turn::overtaking) {
    db_.execute(std::string{"insert into "} + overtakers + " table " + identity);
    return;
  }
  if (action_ == conflict_action::update) return check_not_overtaken(key_among(columns));
  const auto is_loaded = [&](const std::string& name) { return has(columns, name); };
  for (const unique_key& key : keys_) {
    if (std::ranges::all_of(key.columns, is_loaded)) check_not_overtaken(key);
  }
  // Other keys cannot be compared here, such as a partial index's. So a row that waited and is
  // skipped now counts as having lost its place.
  const std::string count = std::string{"select pg_catalog.count(*) from "} + identity;
  if (std::cmp_equal(db_.fetch_value<std::int64_t>(count), merged)) return;
  db_.execute("set constraints all immediate");
  throw overtaken("a key");
}

std::uint64_t staging_table::merge(const format::input_layout& layout) {
  const std::vector<std::string> columns = names_of(layout.columns);
  const std::string list = quoted_list(columns);
  const std::string rows = typed_rows(layout);
  std::string rest = action_ == conflict_action::update ? updating(rows, columns)
                                                        : rows + " order by " + order_column;
  if (action_ == conflict_action::skip) rest += " on conflict do nothing";
  const summary merged =
      db_.execute("insert into " + target_.name.identity + " as \"pgflume: target\" (" + list +
                  ") overriding system value select " + list + " from " + rest);
  if (turn_ != turn::in_order && action_ != conflict_action::fail)
    watch_order(columns, merged.rows);
  db_.execute(std::string{"truncate "} + identity);
  return merged.rows;
}

}  // namespace pgflume::transfer
