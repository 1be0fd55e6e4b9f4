// Runs one statement on the caller's connection, and gives its rows as Arrow's batches.
#include "export/arrow/statement_reader.hpp"

#include <charconv>
#include <utility>

#include "format/read/arrow/parameter_rows.hpp"

namespace pgflume::exporter {

bool queue_sets(detail::arrow_parameter_rows& sets, detail::parameter_list& set,
                detail::exchange& sending) {
  while (sets.next(set)) {
    sending.add_execution(set);
    if (sending.is_full()) return true;
  }
  sending.end_data();
  return false;
}

statement_reader::statement_reader(connection& db, const query& statement,
                                   std::optional<arrow_parameters> sets,
                                   const arrow_options& options)
    : db_(db),
      statement_(sets ? sets->bound_to_first(statement) : statement),
      output_{{}, options} {
  format::arrow::check_options(options);
  describe(statement_);
  if (sets && !detail::access::state(*sets)->only_set()) {
    statement_ = detail::with_rows(statement);
    sets_ = std::move(sets);
  }
  if (plan_) statement_ = plan_->adapt(statement_);
}

void statement_reader::describe(const query& statement) {
  // A failed transaction takes only statements that return no rows, and refuses the others itself.
  if (db_.state() == connection_state::failed_transaction) return (void)db_.describe(statement);
  types::session_settings settings;
  // SHOW takes no snapshot, so the statement may still be a SET TRANSACTION.
  std::vector<query> first{
      client::on_result("show bytea_output",
                        [&](const result& found) { settings.bytea_output = found[0][0].bytes(); }),
      client::on_result("show extra_float_digits", [&](const result& found) {
        const std::string_view digits = found[0][0].bytes();
        std::from_chars(digits.begin(), digits.end(), settings.extra_float_digits);
      })};
  std::optional<column_list> columns;
  scope_.begin(std::move(first), statement,
               [&](const query& sent) { columns = db_.describe(sent); });
  // VACUUM and its kin cannot run in a transaction.
  if (!columns) return scope_.own.reset();

  settings.date_style = db_.reported_setting("DateStyle").value_or("ISO");
  settings.interval_style = db_.reported_setting("IntervalStyle").value_or("postgres");
  scope_.settings.find(db_, settings);
  scope_.apply_settings();
  if (scope_.settings.changes_encoding) columns = db_.describe(statement);
  const described_queries sample = catalog::with_types(
      db_, {{statement, std::move(columns).value(), std::move(settings)}}, defaults_.output.format);
  detail::job_state job;
  plan_list plans = arrow_format(output_, defaults_).plan(db_, sample, job);
  plan_.reset(dynamic_cast<arrow_plan*>(plans.front().release()));
  batch_.emplace(plan_->fields(), output_.options.batch_bytes);
}

void statement_reader::start() {
  running_.emplace(detail::access::state(db_),
                   sets_ ? detail::purpose::pipeline : detail::purpose::read_rows,
                   detail::access::state(statement_));
  wants_sets_ = has_more_sets_ = sets_.has_value();
  messages_ = receive();
}

// Gives nothing at the statement's end.
std::string_view statement_reader::receive() try {
  for (;;) {
    if (std::exchange(wants_sets_, false))
      has_more_sets_ = queue_sets(*detail::access::state(*sets_), set_, *running_);
    const detail::progress reached = running_->wait();
    if (reached == detail::progress::described) continue;
    if (reached == detail::progress::rows) {
      if (!plan_) throw error{"the statement came to return rows after it was described"};
      plan_->check_columns(running_->columns());
      plan_->check_encoding(db_);
      const batch_view rows = running_->batch();
      return {detail::access::message(rows), rows.size_bytes()};
    }
    wants_sets_ = has_more_sets_;
    if (!has_more_sets_) break;
  }
  const summary ending = running_->finish();
  running_.reset();
  if (plan_) plan_->check_encoding(db_);
  ending_ = ending;
  return {};
} catch (...) {
  failure_ = std::current_exception();
  abandon();
  throw;
}

format::arrow::owned_array statement_reader::next() {
  if (failure_) std::rethrow_exception(failure_);
  if (!batch_) return {};
  try {
    do {
      if (messages_.empty() && kept_) messages_ = kept_->take();
      if (messages_.empty() && running_) messages_ = receive();
      if (messages_.empty()) break;
      batch_->append(messages_, converted_rows_);
    } while (messages_.empty());
    if (!batch_->empty()) return batch_->finish();
  } catch (...) {
    failure_ = std::current_exception();
    throw;
  }
  kept_.reset();
  return {};
}

// The statement must reach its end even if its rows cannot be kept.
void statement_reader::keep(std::string_view messages) {
  try {
    if (!kept_) kept_.emplace();
    kept_->append(messages);
  } catch (...) {
    failure_ = std::current_exception();
    kept_.reset();
  }
}

void statement_reader::run_to_end(bool keeps_rows) {
  if (!keeps_rows) {
    messages_ = {};
    kept_.reset();
    batch_.reset();
  }
  for (; running_; messages_ = receive()) {
    if (batch_ && !failure_) keep(messages_);
  }
}

void statement_reader::commit() {
  scope_.undo_settings();
  if (scope_.own) scope_.own->commit();
  scope_.own.reset();
}

void statement_reader::abandon() noexcept {
  // Inside a transaction, the end of the exchange would leave the rest of the rows to be read.
  if (running_ && scope_.own && !running_->has_ended()) db_.cancel();
  running_.reset();
  messages_ = {};
  scope_.abandon();
}

}  // namespace pgflume::exporter
