// The machine's loop and its inputs. What each message means is in replies.cpp.
#include "session/machine.hpp"

#include "wire/row_scan.hpp"

namespace pgflume::session {

void machine::start(const request& wanted) {
  replies_.clear();
  next_reply_ = 0;
  try {
    encode(wanted, out_, replies_);
  } catch (...) {
    replies_.clear();
    out_.clear();
    throw;
  }
  goal_ = wanted.goal;
  columns_.reset();
  verdict_ = {};
}

action machine::next() {
  while (busy()) {
    if (take_rows()) return action::deliver;

    const std::string_view bytes = in_.unread();
    awaited_ = wire::checked_size(bytes, max_message_size_);
    if (awaited_ == 0 || awaited_ > bytes.size()) return action::transfer;

    in_.consume(awaited_);
    const wire::message message{static_cast<wire::backend>(bytes.front()),
                                bytes.substr(wire::header_size, awaited_ - wire::header_size)};
    if (const std::optional<action> event = handle(message)) return *event;
  }
  in_.trim();
  return action::done;
}

bool machine::take_rows() {
  if (replies_[next_reply_] != reply::completed || !columns_) return false;
  const wire::row_run run = wire::scan_rows(in_.unread(), columns_->size(), max_message_size_);
  if (run.rows == 0) return false;

  in_.consume(run.messages.size());
  batch_ = detail::access::make<batch_view>(run.messages, run.rows, columns_.get(),
                                            verdict_.progress.rows);
  verdict_.progress.rows += run.rows;
  if (goal_ != purpose::read_rows) return false;
  verdict_.has_rows_for_caller = true;
  return verdict_.stop == stop_reason::none;
}

void machine::stop(stop_reason reason) noexcept {
  if (!busy() || verdict_.interrupted()) return;
  verdict_.stop = reason;
  verdict_.cancel_wanted = verdict_.interrupted() || state_ == connection_state::idle;
}

void machine::fail(std::exception_ptr error) noexcept {
  if (!verdict_.client_failure) verdict_.client_failure = std::move(error);
  stop(stop_reason::left_early);
}

bool machine::wants_cancel() const noexcept {
  return busy() && verdict_.cancel_wanted && !verdict_.aborted_by_client;
}

}  // namespace pgflume::session
