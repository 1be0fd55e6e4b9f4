#include "client/statement_trace.hpp"

#include <algorithm>
#include <new>
#include <utility>

#include "types/codec/parameter_forms.hpp"

namespace pgflume::detail {

void statement_trace::start(const session::request& wanted, const handlers& listening) {
  constexpr std::size_t largest_kept_sql = std::size_t{1} << 20;
  if (sql_.capacity() > largest_kept_sql) std::string{}.swap(sql_);
  sql_.clear();
  sql_ends_.clear();
  if (shows_parameters_) parameters_.clear();
  asides_ended_ = 0;
  script_rows_ = script_bytes_ = 0;
  is_reporting_ = (listening.on_query || listening.on_query_start) && !is_muted &&
                  wanted.goal != purpose::reset && wanted.goal != purpose::await_notification;
  if (is_reporting_) {
    listening_ = listening;
    contexts_.clear();
  }
  for (const query_state& each : wanted.query.preceding) add(each.sql, each);
  for (const query_state& each : wanted.query.following) add(each.sql, each);
  // All that is left to fail after several statements is their commit.
  has_own_statement_ = wanted.goal != purpose::several;
  add(has_own_statement_ ? std::string_view{wanted.query.sql} : "commit", wanted.query);
  started_count_ = 0;
}

void statement_trace::add(std::string_view sql, const query_state& statement) {
  sql_ += sql;
  sql_ends_.push_back(sql_.size());
  if (shows_parameters_) parameters_.push_back(codecs::as_text(statement.parameters));
  if (is_reporting_) contexts_.push_back(statement.context);
}

void statement_trace::announce(std::size_t statement) noexcept {
  // The commit after several statements is reported only if it fails.
  const bool is_commit = !has_own_statement_ && statement + 1 == sql_ends_.size();
  started_ = std::chrono::steady_clock::now();
  if (!is_commit) tell_start(statement);
}

void statement_trace::tell_start(std::size_t statement) noexcept {
  started_count_ = statement + 1;
  if (!listening_.on_query_start || is_muted) return;
  query_start_event event{.sql = sql_of(statement), .context = std::move(contexts_[statement])};
  if (shows_parameters_) event.parameters = parameters_[statement];
  try {
    (*listening_.on_query_start)(event);
  } catch (...) {  // As `query_handler` says.
  }
  contexts_[statement] = std::move(event.context);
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
  if (asides_ended_ + 1 < sql_ends_.size()) {
    const std::size_t ended = asides_ended_++;
    if (!is_reporting_) return;
    report(ended, so_far, nullptr);
    return announce(ended + 1);
  }
  script_rows_ += so_far.progress.rows;
  script_bytes_ += so_far.row_bytes;
}

std::shared_ptr<const failed_statement> statement_trace::running_statement(
    bool in_aside) const noexcept {
  const std::size_t statement = running(in_aside);
  try {
    auto failed = std::make_shared<failed_statement>();
    failed->sql = sql_of(statement);
    if (shows_parameters_) failed->parameters = parameters_[statement];
    return failed;
  } catch (const std::bad_alloc&) {  // The server's own words matter more.
    return nullptr;
  }
}

void statement_trace::end(const session::verdict& outcome, const std::exception* failure,
                          bool in_aside) noexcept {
  if (!std::exchange(is_reporting_, false)) return;
  if (has_own_statement_ || failure != nullptr) report(running(in_aside), outcome, failure);
  listening_ = {};
  contexts_.clear();
}

// Each start has its end and each end its start, so that a caller's spans pair up.
void statement_trace::report(std::size_t statement, const session::verdict& outcome,
                             const std::exception* failure) noexcept {
  if (started_count_ <= statement) tell_start(statement);
  if (!listening_.on_query || is_muted) return;
  query_event event{.sql = sql_of(statement),
                    .elapsed = std::chrono::steady_clock::now() - started_,
                    .rows = script_rows_ + outcome.progress.rows,
                    .bytes = script_bytes_ + outcome.row_bytes,
                    .error = failure,
                    .context = std::move(contexts_[statement])};
  if (shows_parameters_) event.parameters = parameters_[statement];
  try {
    (*listening_.on_query)(event);
  } catch (...) {  // As `query_handler` says.
  }
}

}  // namespace pgflume::detail
