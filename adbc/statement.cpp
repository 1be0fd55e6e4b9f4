// ADBC's statement: a query, an ingest or a split into partitions.
#include "statement.hpp"

#include "nested_column.hpp"

namespace pgflume::adbc {
namespace {

constexpr std::pair<std::string_view, std::uint64_t load_summary::*> ingest_counts[] = {
    {"pgflume.ingest.inserted", &load_summary::inserted},
    {"pgflume.ingest.updated", &load_summary::updated},
    {"pgflume.ingest.unchanged", &load_summary::unchanged},
    {"pgflume.ingest.skipped", &load_summary::skipped}};

held_stream no_columns() { return nested_column{"", "+s"}.into_stream(); }

}  // namespace

void statement::set_sql(const char* sql) {
  sql_ = required(sql, "the query");
  ingest_table_.reset();
  parameters_.reset();  // They were the last query's.
}

void statement::set_option(std::string_view key, const char* value) {
  if (key == ADBC_INGEST_OPTION_TARGET_TABLE) {
    ingest_table_ = required(value, "the table");
    sql_.reset();
  } else if (key == "pgflume.reads_partition") {
    results_.reset();
    owner_->expect_partition_for(parse_flag(key, value) ? id_ : session::no_statement);
  } else if (key == "pgflume.gives_up_rows") {
    if (parse_flag(key, value) && results_) results_->give_up_rows();
  } else {
    options_.set(key, value);
  }
}

std::optional<std::string> statement::option(std::string_view key) {
  if (key == ADBC_INGEST_OPTION_TARGET_TABLE) return ingest_table_;
  for (const auto& [name, count] : ingest_counts) {
    if (key == name && ingested_) return std::to_string((*ingested_).*count);
  }
  if (key != "pgflume.row_count") return options_.get(key);
  if (results_) results_->finish();
  return std::to_string(results_ ? results_->row_count() : -1);
}

void statement::bind(held_stream rows) {
  if (!rows) throw failure{ADBC_STATUS_INVALID_ARGUMENT, "the rows to bind are null or released"};
  parameters_.reset();
  bound_ = std::move(rows);
}

const std::string& statement::sql() const {
  if (!sql_) throw failure{ADBC_STATUS_INVALID_STATE, "the statement has no query"};
  return *sql_;
}

void statement::prepare() const {
  owner_->connect();
  sql();
}

// The stream of an earlier result stays readable, since it shares that result.
void statement::start_on(const std::string& subject) {
  results_.reset();
  partitioned_.reset();
  ingested_.reset();
  options_.use_for(subject);
}

std::optional<arrow_parameters>& statement::parameters() {
  if (held_stream rows = std::move(bound_)) parameters_.emplace(*rows.get());
  return parameters_;
}

std::vector<std::string> statement::take_parameters_as_text() {
  std::vector<std::string> values;
  if (const std::optional<arrow_parameters> sets = std::exchange(parameters(), std::nullopt)) {
    for (std::optional<std::string>& value : sets->only_set_as_text()) {
      if (!value)
        throw failure{ADBC_STATUS_NOT_IMPLEMENTED, "a parameter of a parallel read cannot be NULL"};
      values.push_back(std::move(*value));
    }
  }
  return values;
}

std::int64_t statement::execute_for_count(std::optional<arrow_parameters> sets) {
  connection& db = owner_->db_for_statement();
  owner_->check_keeps_options(sql());
  const session::operation running{*owner_};
  return count_of(sets ? execute_arrow(db, sql(), std::move(*sets)) : db.execute_script(sql()));
}

std::int64_t statement::execute(ArrowArrayStream* out) {
  if (ingest_table_) {
    start_on(*ingest_table_);
    load_summary done =
        ingest(*owner_, options_.for_ingest(*ingest_table_, owner_->rounds()), std::move(bound_));
    owner_->commit_call();
    options_.forget_truncation();
    if (out != nullptr) *out = no_columns().hand_over();
    return static_cast<std::int64_t>(ingested_.emplace(std::move(done)).loaded);
  }
  start_on(sql());
  if (const std::optional<table_export_options> reading = options_.for_reading()) {
    required(out, "the stream");
    *out = read_table(owner_, options_.rows_to_read(sql(), take_parameters_as_text()), *reading,
                      options_.for_result());
    return -1;
  }
  std::optional<arrow_parameters> sets = std::exchange(parameters(), std::nullopt);
  if (out == nullptr) return execute_for_count(std::move(sets));
  results_ = std::make_shared<result_set>(owner_, sql(), std::move(sets), options_.for_result());
  owner_->commit_call();
  *out = result_set::as_stream(results_);
  return results_->row_count();
}

held_schema statement::describe() {
  start_on(sql());
  const query text = parameters() ? parameters_->bound_to_first(sql()) : query{sql()};
  connection& db = owner_->db();
  const session::operation running{*owner_};
  held_stream unread =
      db.describe(text) ? held_stream{arrow_stream(db, text, options_.for_result())} : no_columns();
  return schema_of(unread);
}

partitioned_read& statement::partition() {
  start_on(sql());
  return partitioned_.emplace(*owner_, sql(), take_parameters_as_text(), options_.for_partitions(),
                              options_.for_result());
}

}  // namespace pgflume::adbc
