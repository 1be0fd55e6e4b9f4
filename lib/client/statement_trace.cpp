#include "client/statement_trace.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "types/codec/parameter_text.hpp"

namespace pgflume::detail {

void statement_trace::start(const session::request& wanted) {
  constexpr std::size_t largest_kept_sql = std::size_t{1} << 20;
  if (sql_.capacity() > largest_kept_sql) std::string{}.swap(sql_);
  sql_.clear();
  sql_ends_.clear();
  parameters_.clear();
  asides_ended_ = 0;
  script_rows_ = script_bytes_ = 0;
  for (const query_state& each : wanted.query.preceding) add(each.sql, each.parameters);
  for (const query_state& each : wanted.query.following) add(each.sql, each.parameters);
  // All that is left to fail after several statements is their commit.
  has_own_statement_ = wanted.goal != purpose::several;
  add(has_own_statement_ ? std::string_view{wanted.query.sql} : "commit", wanted.query.parameters);

  const bool is_users = wanted.goal != purpose::reset && wanted.goal != purpose::await_notification;
  reporting_ = is_users && !is_muted ? handler : nullptr;
  if (reporting_) started_ = std::chrono::steady_clock::now();
}

void statement_trace::add(std::string_view sql, const parameter_list& parameters) {
  sql_ += sql;
  sql_ends_.push_back(sql_.size());
  if (shows_parameters_) parameters_.push_back(codecs::as_text(parameters));
}

// A script's statements end as asides do, but it is reported as one.
std::size_t statement_trace::running(bool in_aside) const noexcept {
  const std::size_t own = sql_ends_.size() - 1;
  return in_aside ? std::min(asides_ended_, own) : own;
}

std::string_view statement_trace::sql_of(std::size_t statement) const noexcept {
  const std::size_t start = statement == 0 ? 0 : sql_ends_[statement - 1];
  return {sql_.data() + start, sql_ends_[statement] - start};
}

void statement_trace::end_aside(const session::verdict& so_far) noexcept {
  if (asides_ended_ + 1 < sql_ends_.size()) return report(asides_ended_++, so_far, nullptr);
  script_rows_ += so_far.progress.rows;
  script_bytes_ += so_far.row_bytes;
}

void statement_trace::attach(server_error& failure, bool in_aside) const noexcept {
  const std::size_t statement = running(in_aside);
  try {
    auto failed = std::make_shared<failed_statement>();
    failed->sql = sql_of(statement);
    if (shows_parameters_) failed->parameters = parameters_[statement];
    access::state(failure) = std::move(failed);
  } catch (const std::bad_alloc&) {  // The server's own words matter more.
  }
}

void statement_trace::end(const session::verdict& outcome, const std::exception* failure,
                          bool in_aside) noexcept {
  if (has_own_statement_ || failure != nullptr) report(running(in_aside), outcome, failure);
  reporting_.reset();
}

void statement_trace::report(std::size_t statement, const session::verdict& outcome,
                             const std::exception* failure) noexcept {
  if (!reporting_ || is_muted) return;
  query_event event{.sql = sql_of(statement),
                    .elapsed = std::chrono::steady_clock::now() - started_,
                    .rows = script_rows_ + outcome.progress.rows,
                    .bytes = script_bytes_ + outcome.row_bytes,
                    .error = failure};
  if (shows_parameters_) event.parameters = parameters_[statement];
  started_ += event.elapsed;
  try {
    (*reporting_)(event);
  } catch (...) {  // As `query_handler` says.
  }
}

}  // namespace pgflume::detail
