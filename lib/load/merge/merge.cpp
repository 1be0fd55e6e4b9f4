#include "load/merge/merge.hpp"

#include <algorithm>

#include "load/merge/order_watch.hpp"
#include "load/merge/upsert.hpp"

namespace pgflume::transfer {

constexpr const char* staging_prefix = "pgflume_staging_";
constexpr std::uint64_t most_dead_rows = 1000;

std::vector<std::size_t> staging_table::minds_absence_of(const format::input_layout& layout) const {
  std::vector<std::size_t> places;
  for (std::size_t place = 0; place < layout.columns.size(); ++place) {
    const bool has_default = !facts_.columns.at(layout.columns[place].name).default_value.empty();
    if (has_default || action_ == conflict_action::update) places.push_back(place);
  }
  return places;
}

void staging_table::prepare(const format::input_layout& layout, bool has_marks) {
  const merge_sql sql{target_, facts_, layout.columns, has_marks};
  if (action_ == conflict_action::update) sql.update_key();
  // Rules would take some of the rows, and COPY the others.
  if (has_marks && action_ == conflict_action::fail && facts_.has_insert_rules) {
    throw usage_error{
        "an object lacks a key whose column has a default, which takes an INSERT, and " +
        target_.name.identity + " has rules on INSERT: give every object that key"};
  }
  has_marks_ = has_marks;
  const std::string definition = sql.definition();
  const auto place = std::ranges::find(definitions_, definition) - definitions_.begin();
  const bool is_new = place == std::ssize(definitions_);
  if (is_new) definitions_.push_back(definition);
  bare_name_ = staging_prefix + std::to_string(place);
  // A rollback to a savepoint may have taken it away.
  if (is_new || db_.fetch_value<bool>({"select pg_catalog.to_regclass($1) is null", identity()})) {
    db_.execute("create temporary table " + identity() + " (" + definition +
                ") using heap on commit drop");
  }
}

row_tally staging_table::merge(const format::input_layout& layout, std::uint64_t rows) {
  const merge_sql sql{target_, facts_, layout.columns, has_marks_, identity()};
  std::uint64_t& passed = rows_passed_[bare_name_] += rows;
  if (has_marks_ && action_ != conflict_action::fail) keep_drawn_keys_new(db_, sql);
  const char* const ending = action_ == conflict_action::skip ? " on conflict do nothing" : "";
  const row_tally merged = action_ == conflict_action::update
                               ? upsert_staged(db_, sql, rows)
                               : row_tally{db_.execute(sql.insert("true") + ending).rows};
  if (turn_ != turn::in_order && action_ != conflict_action::fail) {
    if (turn_ == turn::late) check_not_overtaken(db_, sql, action_, merged.total());
    note_overtakers(db_, sql);  // Late rows too, since others may wait longer.
  }
  // Each TRUNCATE under a savepoint makes the next slower, and dead rows slow every scan.
  const bool truncates = passed >= most_dead_rows;
  db_.execute((truncates ? "truncate " : "delete from ") + identity() +
              (truncates ? "" : " where true"));
  if (truncates) passed = 0;
  return merged;
}

void staging_table::drop() {
  std::vector<std::string> names;
  for (std::size_t at = 0; at < definitions_.size(); ++at) {
    names.push_back(std::string{"pg_temp."} + staging_prefix + std::to_string(at));
  }
  for (std::size_t at = 0; at < facts_.keys.size(); ++at) names.push_back(overtakers_table(at));
  // IF EXISTS would send the caller a notice for each that was never made, or was rolled back.
  const auto present = db_.fetch_value<std::optional<std::string>>(
      {"select pg_catalog.string_agg(name, ', ') from pg_catalog.unnest($1::pg_catalog.text[]) "
       "as name where pg_catalog.to_regclass(name) is not null",
       names});
  if (present) db_.execute("drop table " + *present);
}

}  // namespace pgflume::transfer
