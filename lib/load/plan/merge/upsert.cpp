// Upserts the staged rows as if one by one, in as few statements as give that result.
#include "load/plan/merge/upsert.hpp"

#include <algorithm>
#include <set>

#include "types/type_table.hpp"

namespace pgflume::load {
namespace {

// For fewer rows, two more statements cost more than they save.
constexpr std::uint64_t fewest_rows_to_join = 500;
constexpr std::uint64_t most_places = 200'000;

struct found_places {
  /// An array of `tid`, as SQL.
  std::string sql;
  std::uint64_t count = 0;
};

found_places find_places(connection& db, const std::string& select, std::uint64_t limit) {
  const auto [text, count] = db.fetch_one<std::string, std::int64_t>(
      "select coalesce(pg_catalog.array_agg(place), '{}')::pg_catalog.text, pg_catalog.count(*) "
      "from (" +
      select + " limit " + std::to_string(limit) + ") as found (place)");
  return {quote_literal(text) + "::pg_catalog.tid[]", static_cast<std::uint64_t>(count)};
}

// An input in the order of an integer key, as most dumps are, meets one short stretch of the index.
// A join reads that stretch faster than a probe for each row does.
std::string select_differing(connection& db, const merge_sql& sql, const unique_key& key,
                             std::uint64_t rows) {
  const std::string staged = "select s.ctid" + sql.from();
  if (key.is_plain() && key.parts.size() == 1 &&
      types::family_of(sql.columns[sql.place_of(key.parts[0].column)].type) ==
          types::family::integer) {
    const std::string& name = key.parts[0].sql;
    const auto [least, greatest] = db.fetch_one<std::int64_t, std::int64_t>(
        "select coalesce(pg_catalog.min(" + name +
        ")::pg_catalog.int8, 0), coalesce(pg_catalog.max(" + name + ")::pg_catalog.int8, 0)" +
        sql.from());
    if (static_cast<std::uint64_t>(greatest) - static_cast<std::uint64_t>(least) < 4 * rows) {
      return staged + " left join " + stored_rows(sql.target.name) + " on " +
             sql.has_key_of(key, "t") + " and t." + name + " between '" + std::to_string(least) +
             "' and '" + std::to_string(greatest) + "' where t.ctid is null or not " +
             sql.keeps_values(sql.changed_by(key));
    }
  }
  return staged + " where not " + sql.is_unchanged(key);
}

// Gives a condition on `s` that passes over each key whose stored row no staged row changes, or
// nothing if no row is left. A join finds those keys faster than ON CONFLICT, and locks no row.
std::optional<std::string> find_changing_rows(connection& db, const merge_sql& sql,
                                              const unique_key& key, std::uint64_t rows) {
  if (rows < fewest_rows_to_join) return "true";
  const std::uint64_t limit = std::min(rows / 2, most_places);
  const std::string staged = "select s.ctid" + sql.from() + " where ";
  const found_places differing = find_places(db, select_differing(db, sql, key, rows), limit);
  if (differing.count == 0) return std::nullopt;
  if (differing.count == limit) return "true";
  // The other rows of those keys count too, since a later one may put the stored values back.
  const found_places all =
      find_places(db,
                  "select pg_catalog.unnest(" + differing.sql + ") union " + staged +
                      "exists (select from " + sql.staging + " as o where o.ctid = any (" +
                      differing.sql + ") and " + sql.has_key_of(key, "o") + ')',
                  limit);
  // The subquery hides how many places there are, or the planner would scan all rows for them.
  return all.count == limit ? "true" : "s.ctid = any ((select " + all.sql + ")::pg_catalog.tid[])";
}

// Looks at the wanted rows. It returns whether any lacks a field that decides its key by a default.
bool survey_staged(connection& db, upsert_plan& plan) {
  const merge_sql& sql = plan.sql;
  const unique_key& key = plan.key;
  std::string is_default = "false";
  for (const std::string& name : key.all_columns) {
    if (!sql.holds(name) || sql.facts.columns.at(name).default_value.empty()) continue;
    is_default += " or " + merge_sql::is_absent("absences", sql.place_of(name));
  }
  const row seen = db.fetch_one(
      "select pg_catalog.count(*), pg_catalog.bool_or(is_repeat) is true, "
      "pg_catalog.count(absences), " +
      std::string{sql.lists_absences ? "pg_catalog.count(distinct absences)" : "0"} +
      ", pg_catalog.bool_or(" + is_default + ") is true from (select " + sql.absences() + ", " +
      sql.can_conflict(key) +
      " and pg_catalog.rank() over by_key <> pg_catalog.row_number() over by_key" + sql.from() +
      " where " + plan.wanted + " window by_key as (order by " + sql.key_order(key) +
      ")) as seen (absences, is_repeat)");
  const auto with_absences = seen[2].as<std::uint64_t>();
  plan.wanted_count = seen[0].as<std::uint64_t>();
  plan.has_repeats = seen[1].as<bool>();
  plan.has_gaps |= with_absences > 0;
  plan.sets_same_columns =
      with_absences == 0 || (with_absences == plan.wanted_count && seen[3].as<int>() == 1);
  return seen[4].as<bool>();
}

// Gives the places of the columns by which an update may free a value of another unique key.
std::vector<std::size_t> freeing_columns(const merge_sql& sql, const unique_key& key) {
  std::vector<std::size_t> places = sql.changed_by(key);
  std::set<std::string> unique_columns;
  for (const unique_key& other : sql.facts.keys) {
    if (other.parts == key.parts && other.predicate == key.predicate) continue;
    // A trigger or a generated column may derive the value from any column.
    if (sql.facts.has_before_update_triggers && !other.is_primary) return places;
    for (const std::string& name : other.all_columns) {
      if (sql.facts.columns.at(name).is_generated) return places;
      unique_columns.insert(name);
    }
  }
  std::erase_if(places,
                [&](std::size_t at) { return !unique_columns.contains(sql.columns[at].name); });
  return places;
}

// ON CONFLICT would check such a column, or draw a number for it, even for a row that is stored.
bool leaves_out_columns_that_matter(const merge_sql& sql) {
  return std::ranges::any_of(sql.target.columns, [&](const format::table_column& column) {
    if (column.is_generated || sql.holds(column.name)) return false;
    const catalog::column_rules& facts = sql.facts.columns.at(column.name);
    return facts.is_checked || (facts.is_not_null && facts.default_value.empty()) ||
           sql.facts.checks_whole_rows || facts.default_value.find("nextval(") != std::string::npos;
  });
}

std::string kept_if_absent(const std::string& name, const std::string& absences,
                           std::size_t place) {
  return "case when " + merge_sql::is_absent(absences, place) + " then t." + name +
         " else excluded." + name + " end";
}

row_tally tally_of(connection& db, const std::string& counting, std::uint64_t rows) {
  const auto [inserted, updated, left_out] =
      db.fetch_one<std::uint64_t, std::uint64_t, std::uint64_t>(counting);
  return {inserted, updated, rows - inserted - updated - left_out};
}

// Wraps a statement in one that gives its counts. The snapshot still shows the table as it was, and
// only a BEFORE INSERT trigger can keep a row with a new key out.
std::string counted(const upsert_plan& plan, const std::string& writing, const std::string& which) {
  const merge_sql& sql = plan.sql;
  const std::string count_new =
      "pg_catalog.count(*) filter (where not " + sql.is_stored(plan.key) + ')';
  std::string key_columns = std::string{"null::pg_catalog.bytea as "} + merge_sql::absences_column;
  for (const std::string& name : plan.key.all_columns)
    key_columns += ", t." + quote_identifier(name);
  return "with pgflume_written as (" + writing + " returning " + key_columns +
         ") select w.inserted, w.written - w.inserted, " +
         (sql.facts.has_before_insert_triggers
              ? "(select least(greatest(" + count_new +
                    " - w.inserted, 0), pg_catalog.count(*) - w.written)" + sql.from() + " where " +
                    which + ')'
              : "0::pg_catalog.int8") +
         " from (select pg_catalog.count(*), " + count_new +
         " from pgflume_written as s) as w (written, inserted)";
}

row_tally run_steps(connection& db, const upsert_plan& plan, std::uint64_t rows) {
  try {
    db.execute(upsert_in_steps(plan));
  } catch (const server_error& cause) {
    // The block's own frames, which quote its statements, would bury the message.
    diagnostic fields = cause.fields();
    const std::size_t ours = fields.context.find(plan.sql.staging);
    if (ours == std::string::npos) throw;
    const std::size_t line_end = fields.context.rfind('\n', ours);
    fields.context.resize(line_end == std::string::npos ? 0 : line_end);
    throw server_error{fields};
  }
  row_tally done = tally_of(db, "fetch pgflume_counts", rows);
  db.execute("close pgflume_counts");
  return done;
}

}  // namespace

std::string upsert_plan::upsert(const std::string& which, const std::string& absences) const {
  std::string changes;
  std::string stored;
  std::string proposed;
  for (const std::size_t place : sql.changed_by(key)) {
    const std::string name = quote_identifier(sql.columns[place].name);
    const bool may_be_absent = sql.lists_absences && method == trial;
    const std::string value =
        may_be_absent ? kept_if_absent(name, absences, place) : "excluded." + name;
    append_item(changes, name + " = " + value);
    append_item(stored, "t." + name);
    append_item(proposed, value);
  }
  return counted(*this,
                 sql.insert(which) + on_conflict_of(key) + "update set " + changes + " where not " +
                     merge_sql::are_identical(stored, proposed),
                 which);
}

// EXCEPT stays linear whatever the planner expects. The INSERT meets a conflict only if another
// session has just added the row.
std::string upsert_plan::update_and_insert(const std::string& which) const {
  std::string is_new = "s.ctid = any (array(select s.ctid" + sql.from() + " where " + which +
                       " except table updated))";
  // A BEFORE UPDATE trigger may have skipped the update.
  is_new += " and not " +
            (sql.facts.has_before_update_triggers ? sql.is_stored(key) : sql.is_unchanged(key));
  std::string names;
  std::string values;
  for (const std::size_t place : sql.changed_by(key)) {
    const std::string name = quote_identifier(sql.columns[place].name);
    append_item(names, name);
    append_item(values, kept_if_absent(name, sql.absences(), place));
  }
  return "with updated as (" + sql.update(key, which) + " returning s.ctid), inserted as (" +
         sql.insert(is_new) + on_conflict_of(key) + "update set (" + names + ") = (select " +
         values + sql.from() + " where " + which + " and " + sql.has_key_of(key, "excluded") +
         ") returning 1) select (select pg_catalog.count(*) from inserted), "
         "(select pg_catalog.count(*) from updated), 0::pg_catalog.int8";
}

row_tally upsert_staged(connection& db, const merge_sql& sql, std::uint64_t rows) {
  const unique_key& key = sql.update_key();
  upsert_plan plan{sql, key, upsert_plan::whole_rows, leaves_out_columns_that_matter(sql)};
  // This says whether a join finds the same row as ON CONFLICT does.
  const bool can_join = !sql.facts.has_before_insert_triggers && !key.are_nulls_equal &&
                        sql.facts.has_one_equality(key);
  if (sql.changed_by(key).empty()) {
    const std::string which = plan.has_gaps && can_join ? "not " + sql.is_stored(key) : "true";
    return tally_of(db, counted(plan, sql.insert(which) + on_conflict_of(key) + "nothing", which),
                    rows);
  }
  // A statement trigger must fire even if nothing changes.
  if (can_join) {
    const std::optional<std::string> changing = find_changing_rows(db, sql, key, rows);
    if (!changing && !sql.target.behaviour.has_statement_triggers) return {.unchanged = rows};
    plan.wanted = changing.value_or("false");
  }
  const bool has_default_keys = survey_staged(db, plan);
  if (plan.has_gaps) plan.method = upsert_plan::join;
  if (!can_join || has_default_keys) plan.method = upsert_plan::trial;
  plan.freeing = freeing_columns(sql, key);

  if (plan.wanted_count == 0 || (plan.method == upsert_plan::whole_rows && !plan.has_repeats)) {
    return tally_of(db, plan.upsert(plan.wanted, "null"), rows);
  }
  // A join updates in no set order, which shows only if a row frees a value that another takes.
  if (plan.method == upsert_plan::join && !plan.has_repeats && plan.freeing.empty()) {
    return tally_of(db, plan.update_and_insert(plan.wanted), rows);
  }
  return run_steps(db, plan, rows);
}

}  // namespace pgflume::load
