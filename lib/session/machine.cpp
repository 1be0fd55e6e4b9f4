// The machine's loop and its inputs. What each message means is in replies.cpp.
#include "session/machine.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/error.hpp>

#include "base/encodings.hpp"
#include "wire/notice_tail.hpp"
#include "wire/row_scan.hpp"

namespace pgflume::session {
namespace {

bool may_start_with_rows(std::string_view bytes) noexcept {
  return bytes.starts_with(static_cast<char>(wire::backend::data_row)) ||
         bytes.starts_with(static_cast<char>(wire::backend::copy_data));
}

}  // namespace

void machine::start(const request& wanted) {
  check_encoding(wanted.query.parameters);
  for (const detail::query_state& each : wanted.query.preceding) check_encoding(each.parameters);
  for (const detail::query_state& each : wanted.query.following) check_encoding(each.parameters);
  const auto awaited =
      std::span{plan_.replies}.subspan(std::min(next_reply_, plan_.replies.size()));
  const auto closes = static_cast<std::size_t>(std::ranges::count(awaited, reply::closed));
  next_reply_ = SIZE_MAX;  // Not busy, should encoding fail.
  const wire::write_buffer::checkpoint before{out_};
  encode(wanted, {state_ == connection_state::idle, strings()}, out_, plan_);
  if (closes != 0) plan_.replies.insert(plan_.replies.begin(), closes, reply::closed);
  next_reply_ = 0;
  columns_ = wanted.known_columns ? wanted.known_columns : wanted.query.cursor.columns;
  verdict_.clear();
  own_progress_.reset();
  verdict_.is_commit = wanted.goal == purpose::commit;
  executions_ = completions_ = 0;
  wants_data_ = wanted.goal == purpose::pipeline;
  is_described_ = wanted.known_columns != nullptr;
  has_read_ = has_preceded_ = false;
  block_endings_ = 0;
}

void machine::require_ascii_safe_encoding() const {
  const std::string_view encoding = settings_.get("client_encoding").value_or("");
  if (is_ascii_safe(encoding)) return;
  throw usage_error{
      "an array, range or composite parameter with these characters cannot be sent in the client "
      "encoding " +
      std::string{encoding} + ": connect with client_encoding=UTF8"};
}

action machine::next() {
  if (std::exchange(has_preceded_, false)) {
    --plan_.preceding;
    columns_.reset();
    verdict_.clear_progress();
  }
  while (busy()) {
    if (follows_login_) {
      if (const std::optional<action> event = find_login_tail()) return *event;
      continue;
    }
    if (plan_.holds_commit && is_at_commit_point()) pass_commit_point();
    if (const auto event = reads_pieces() ? next_piece() : std::nullopt) return *event;
    if (may_start_with_rows(in_.unread()) && take_rows()) return action::deliver;

    const std::string_view bytes = in_.unread();
    awaited_ = wire::checked_size(bytes, max_message_size_);
    if (awaited_ == 0 || awaited_ > bytes.size()) {
      if (const std::optional<action> event = on_input_exhausted()) return *event;
      continue;
    }

    in_.consume(awaited_);
    const wire::message message{static_cast<wire::backend>(bytes.front()),
                                bytes.substr(wire::header_size, awaited_ - wire::header_size)};
    if (const std::optional<action> event = handle(message)) return *event;
  }
  in_.trim();
  return action::done;
}

std::optional<action> machine::find_login_tail() {
  const std::optional<std::size_t> size = wire::size_of_notice_tail(in_.unread());
  if (!size) return on_input_exhausted();
  follows_login_ = false;
  if (*size == 0) return std::nullopt;
  login_tail_ = in_.unread().substr(0, *size);
  in_.consume(*size);
  return action::login_tail;
}

std::optional<action> machine::on_input_exhausted() {
  const bool stopped = verdict_.stop != stop_reason::none;
  // Even a wait of no time looks at the socket once.
  if (expected() == reply::notified && (!notifications_.empty() || (stopped && has_read_))) {
    verdict_.aborted_by_client = notifications_.empty() && verdict_.stop == stop_reason::cancelled;
    ++next_reply_;
    return std::nullopt;
  }
  if (wants_data_ && stopped) abort_data();
  return wants_data_ && out_.is_empty() ? action::produce : action::transfer;
}

bool machine::take_rows() {
  wire::row_run run;
  if ((expected() == reply::completed || expected() == reply::many_completed) && returns_rows()) {
    run = wire::scan_rows(in_.unread(), columns_->size(), max_message_size_);
  } else if (expected() == reply::copy_out_ended) {
    run = wire::scan_copy_data(in_.unread(), max_message_size_);
  }
  if (run.rows == 0) return false;

  in_.consume(run.messages.size());
  batch_ = detail::access::make<batch_view>(run.messages, run.rows, columns_.get(),
                                            verdict_.progress.rows);
  verdict_.progress.rows += run.rows;
  verdict_.row_bytes += run.messages.size();
  if (is_preceding()) return true;
  if (plan_.goal != purpose::read_rows && plan_.goal != purpose::copy_out && !plan_.wants_rows) {
    return false;
  }
  verdict_.has_rows_for_caller = true;
  return verdict_.stop == stop_reason::none;
}

void machine::stop(stop_reason reason) noexcept {
  if (!busy() || verdict_.interrupted()) return;
  verdict_.stop = reason;
  const bool spares_transaction =
      !verdict_.interrupted() && state_ != connection_state::idle && plan_.goal != purpose::copy_in;
  verdict_.cancel_wanted |= plan_.goal != purpose::await_notification && !spares_transaction;
}

void machine::fail(std::exception_ptr error) noexcept {
  if (!verdict_.client_failure) verdict_.client_failure = std::move(error);
  stop(stop_reason::left_early);
}

bool machine::wants_cancel() const noexcept { return busy() && verdict_.cancel_wanted; }

}  // namespace pgflume::session
