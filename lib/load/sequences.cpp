#include "load/sequences.hpp"

#include <algorithm>
#include <optional>

#include <pgflume/identifier.hpp>

#include "client/together.hpp"
#include "load/target.hpp"

namespace pgflume::transfer {
namespace {

// Those of identity columns, and those that are all of a column's or a domain's default. A
// partition's rows also get their values from the tables above it.
constexpr const char* sequences_sql = R"(
with root (id) as (select $1::pg_catalog.int8::pg_catalog.oid),
family (id) as (
  select id from root
  union select relid::pg_catalog.oid from root, pg_catalog.pg_partition_ancestors(id))
select distinct attname::pg_catalog.text,
  (pg_catalog.pg_identify_object(a_class, seqrelid, 0)).identity, seqrelid::pg_catalog.int8,
  seqincrement, case when seqincrement > 0 then seqmax else seqmin end as last, seqcache
from pg_catalog.pg_attribute a
  join rows from (pg_catalog.unnest($3::pg_catalog.oid[]), pg_catalog.unnest($4::pg_catalog.text[]))
    as numbers (type, type_default) on type = atttypid,
  (select 'pg_catalog.pg_class'::pg_catalog.regclass) as catalog (a_class),
  lateral (
    select objid from pg_catalog.pg_depend
    where classid = a_class and refclassid = a_class
      and refobjid = attrelid and refobjsubid = attnum and deptype = 'i'
    union
    select refobjid from (
        select tableoid, oid, pg_catalog.pg_get_expr(adbin, adrelid) from pg_catalog.pg_attrdef
        where adrelid = attrelid and adnum = attnum
        union all
        select $2::pg_catalog.oid, type, type_default where not atthasdef and attidentity = ''
      ) as defaults (class, id, text)
      join pg_catalog.pg_depend on classid = class and objid = id and refclassid = a_class
    where text ~ '^[(]?"?nextval"?[(]''.*''::"?regclass"?[)]([)]::[a-z]+)?$') as used (id)
  join pg_catalog.pg_sequence on seqrelid = used.id
where attrelid = any (array(table family)))";

// A schema may have been renamed since the load locked the table.
constexpr const char* present_names_sql = R"(
select (pg_catalog.pg_identify_object(a_class, $1::pg_catalog.int8::pg_catalog.oid, 0)).identity
    as table_name,
  (pg_catalog.pg_identify_object(a_class, $2::pg_catalog.int8::pg_catalog.oid, 0)).identity
    as sequence_name,
  pg_catalog.has_sequence_privilege($2::pg_catalog.int8::pg_catalog.oid, 'update') as may_move,
  pg_catalog.set_config('row_security', 'off', true)
from (select 'pg_catalog.pg_class'::pg_catalog.regclass) as catalog (a_class))";

// Two loads must not both look before either has moved the sequence.
constexpr const char* take_turns_sql = R"(
select pg_catalog.pg_advisory_xact_lock(
  'pg_catalog.pg_class'::pg_catalog.regclass::pg_catalog.oid::pg_catalog.int4,
  $1::pg_catalog.int8::pg_catalog.oid::pg_catalog.int4))";

// setval() would move the sequence back if others had passed `last` since the look at it. So a
// short way is gone by nextval(), and only a way too long for them to go in that instant by
// setval(). Both keep to the sequence's own steps, since others may own the numbers between them.
// But both would change currval() and lastval(), on which a caller's session ($6) may rely.
constexpr const char* move_sql = R"(
select next::pg_catalog.text, draws > 0 as is_behind, case when draws <= 0 or not $4 then null
  when $6 and (last + step - $7) * step <= 0
    then pg_catalog.setval(id, (last + step)::pg_catalog.int8, false)
  when draws > $5 then pg_catalog.setval(id, last::pg_catalog.int8)
  else (select 0 from pg_catalog.generate_series(1, draws::pg_catalog.int8 + $5)
        where (pg_catalog.nextval(id) - last) * step >= 0 limit 1) end
from (select $1::pg_catalog.int8::pg_catalog.oid, $2::pg_catalog.int8::pg_catalog.numeric)
    as given (id, step),
  lateral (select last_value + case when is_called then step else 0 end
           from state where state.id = given.id) as coming (next),
  lateral (select pg_catalog.div($3::pg_catalog.text::pg_catalog.numeric - next + step, step))
    as way (draws),
  lateral (select next + (draws - 1) * step) as goal (last))";

class sequence_mover {
 public:
  sequence_mover(connection& db, column_sequence sequence, target_name table,
                 detail::job_state& job)
      : db_(db), sequence_(std::move(sequence)), table_(std::move(table)), job_(job) {}

  void run(bool as_utf8, bool keeps_currval) {
    keeps_currval_ = keeps_currval;
    try {
      load_transaction moving{
          db_,
          is_in_transaction(db_) ? load_transaction::nested : load_transaction::own,
          {isolation_level::read_committed}};
      const detail::job_state::enrolment enrolled{job_, db_};
      if (as_utf8) moving.run({use_utf8_locally});
      const std::vector<result> names =
          moving.run({query{present_names_sql, std::int64_t{table_.id}, sequence_.id}});
      const row_view found = names[0][0];
      table_.identity = found["table_name"].as<std::string>();
      sequence_.name = found["sequence_name"].as<std::string>();
      if (const auto reached = furthest_value()) move_past(*reached, found["may_move"].as<bool>());
      // Undoing a savepoint gives up the lock and the settings, and leaves the sequence moved.
      if (!moving.is_nested()) moving.commit();
    } catch (const error& cause) {
      job_.warn(subject() + " may be behind column " + column_ + " (" + cause.what() + ')' +
                remedy());
    }
  }

 private:
  std::string subject() const { return "the sequence " + sequence_.name; }

  std::string remedy() const {
    std::string literal;
    for (const char each : sequence_.name) literal.append(each == '\'' ? 2 : 1, each);
    return ". To move it: select setval('" + literal + "', " + furthest_ + ") from " +
           table_.identity;
  }

  // Of those that leave the sequence a next value: with none, every INSERT would fail.
  std::optional<std::string> furthest_value() {
    const std::string leaves_room =
        std::string{rises_ ? " <= " : " >= "} + "$1::pg_catalog.int8::pg_catalog.numeric - $2";
    const auto find = [&](const std::string& condition) {
      const std::vector<result> found = client::fetch_together(
          db_, {query{"select value::pg_catalog.text, value" + leaves_room +
                          " as has_room from (select pg_catalog." + furthest_ +
                          "::pg_catalog.numeric from " + table_.identity + condition +
                          ") as furthest (value)",
                      sequence_.end, sequence_.step},
                target_check(table_)});
      check_target(found[1], table_);
      return std::pair{found[0][0]["value"].as<std::optional<std::string>>(),
                       found[0][0]["has_room"].as<std::optional<bool>>()};
    };
    auto [value, has_room] = find("");
    if (value && has_room == false) {
      job_.warn(subject() + " ends at " + std::to_string(sequence_.end) + ", so it cannot pass " +
                *value + " in column " + column_);
      value = std::get<0>(find(" where " + column_ + leaves_room));
    }
    return value;
  }

  void move_past(const std::string& reached, bool may_move) {
    // Each other session may take a whole cache at once.
    const std::int64_t short_way = std::clamp<std::int64_t>(sequence_.cache, 100, 10'000) * 100;
    std::vector<query> steps;
    if (may_move) steps.emplace_back(take_turns_sql, sequence_.id);
    steps.push_back(
        {"with state (id, last_value, is_called) as (select tableoid, last_value, is_called from " +
             sequence_.name + ')' + move_sql,
         sequence_.id, sequence_.step, reached, may_move, short_way, keeps_currval_,
         sequence_.end});
    const std::vector<result> results = client::fetch_together(db_, std::move(steps));
    const row_view moved = results.back()[0];
    if (!moved["is_behind"].as<bool>()) return;
    if (may_move) return job_.note("moved " + subject() + " past " + reached);
    job_.warn(subject() + " is behind column " + column_ + ": it gives " +
              moved["next"].as<std::string>() + " next, the column has reached " + reached +
              ", and this role may not update it" + remedy());
  }

  connection& db_;
  column_sequence sequence_;
  target_name table_;
  detail::job_state& job_;
  bool keeps_currval_ = false;
  bool rises_ = sequence_.step > 0;
  std::string column_ = quote_identifier(sequence_.column);
  std::string furthest_ = (rises_ ? "max(" : "min(") + column_ + ')';
};

}  // namespace

query sequences_lookup(oid table, const std::vector<format::table_column>& columns) {
  std::vector<oid> numbers;
  std::vector<std::string> defaults;
  for (const format::table_column& column : columns) {
    if (column.category != 'N') continue;
    numbers.push_back(column.declared_type);
    defaults.push_back(column.type_default);
  }
  return {sequences_sql, std::int64_t{table}, client::type_catalog::class_id, numbers, defaults};
}

std::vector<column_sequence> read_sequences(const result& found) {
  std::vector<column_sequence> sequences;
  for (const row_view each : found) {
    sequences.push_back({each["attname"].as<std::string>(), each["identity"].as<std::string>(),
                         each["seqrelid"].as<std::int64_t>(),
                         each["seqincrement"].as<std::int64_t>(), each["last"].as<std::int64_t>(),
                         each["seqcache"].as<std::int64_t>()});
  }
  return sequences;
}

void advance_sequence(connection& db, const column_sequence& sequence, const target_name& table,
                      bool as_utf8, bool keeps_currval, detail::job_state& job) {
  sequence_mover{db, sequence, table, job}.run(as_utf8, keeps_currval);
}

}  // namespace pgflume::transfer
