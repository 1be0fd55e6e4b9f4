#include <pgflume/connection.hpp>

#include <pgflume/detail/field_copy.hpp>
#include <pgflume/error.hpp>
#include <pgflume/pooler.hpp>

#include "client/engine.hpp"

namespace pgflume {

using detail::access;
using detail::blocking_exchange;
using detail::purpose;

connection::connection(std::string_view conninfo, const connection_options& options)
    : state_(std::make_shared<detail::engine>(std::string{conninfo}, options)) {}

connection::connection(connection&& other) noexcept = default;

connection& connection::operator=(connection&& other) noexcept {
  if (this != &other) {
    close();
    state_ = std::move(other.state_);
  }
  return *this;
}

connection::~connection() { close(); }

const std::shared_ptr<detail::engine>& connection::engine() const {
  if (!state_) throw connection_error{"the connection is closed: it has been moved from"};
  return state_;
}

summary connection::execute(const query& statement) {
  return blocking_exchange{engine(), purpose::execute, access::state(statement)}.finish();
}

summary connection::execute_script(const query& statements) {
  return blocking_exchange{engine(), purpose::script, access::state(statements)}.finish();
}

std::vector<result> connection::fetch_script(const query& statements) {
  const query script = detail::with_rows(statements);
  blocking_exchange running{engine(), purpose::script, access::state(script)};
  running.finish();
  return std::move(running.preceding_results());
}

std::vector<result> connection::pipeline(std::vector<query> statements) {
  const query all = detail::all_of(std::move(statements));
  blocking_exchange running{engine(), purpose::several, access::state(all)};
  running.finish();
  return std::move(running.preceding_results());
}

std::optional<std::uint64_t> connection::fetch_into(const query& statement, byte_sink& sink) {
  detail::field_copy copy{sink};
  blocking_exchange running{engine(), purpose::read_field, access::state(statement),
                            detail::field_copy::formats(), detail::commit_point::after_last_row};
  try {
    for (auto reached = running.first(); reached != detail::progress::done;
         reached = running.wait()) {
      copy.on(reached, running);
    }
    return copy.finish(running);
  } catch (const error&) {
    running.give_up(false);
    running.rethrow_with_outcome();
  }
}

result connection::fetch(const query& statement) {
  blocking_exchange running{engine(), purpose::read_rows, access::state(statement)};
  while (running.wait() == detail::progress::rows) running.keep_batch();
  return running.take_result();
}

batch_range connection::start(const query& statement, const detail::row_formats& typed_formats) {
  return access::make<batch_range>(
      std::make_unique<blocking_exchange>(engine(), purpose::read_rows, access::state(statement),
                                          typed_formats, detail::commit_point::after_range));
}

prepared_statement connection::prepare(const query& statement) {
  blocking_exchange running{engine(), purpose::prepare, access::state(statement)};
  running.finish();
  return running.take_prepared(statement);
}

std::optional<column_list> connection::describe(const query& statement) {
  blocking_exchange running{engine(), purpose::describe, access::state(statement)};
  running.finish();
  if (!running.returns_result()) return std::nullopt;
  return running.columns();
}

std::optional<notification> connection::wait_for_notification(std::chrono::milliseconds limit) {
  if (auto waiting = engine()->protocol().notifications().take()) return waiting;
  const query nothing = query{""}.with_timeout(limit);
  return blocking_exchange{engine(), purpose::await_notification, access::state(nothing)}
      .take_notification();
}

void connection::cancel() noexcept {
  if (state_) state_->cancels().interrupt();
}

void connection::close() noexcept {
  if (state_) close_blocking(*state_);
}

connection_state connection::state() const noexcept {
  return state_ ? state_->state() : connection_state::closed;
}

std::optional<std::string> connection::reported_setting(std::string_view name) const {
  const std::optional<std::string_view> value = engine()->protocol().reported().get(name);
  return value ? std::optional<std::string>{*value} : std::nullopt;
}

void connection::on_notice(notice_handler handler) {
  engine()->listeners.on_notice = detail::share_handler(std::move(handler));
}

void connection::on_query_start(query_start_handler handler) {
  engine()->listeners.on_query_start = detail::share_handler(std::move(handler));
}

void connection::on_query(query_handler handler) {
  engine()->listeners.on_query = detail::share_handler(std::move(handler));
}

// A pooler makes up a process number for each client.
bool is_behind_pooler(connection& db) {
  const result found = db.fetch("select pg_catalog.pg_backend_pid()");
  return found[0][0].as<int>() != access::state(db)->backend_pid();
}

}  // namespace pgflume
