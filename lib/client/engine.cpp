#include "client/engine.hpp"

#include <algorithm>
#include <utility>

#include <pgflume/error.hpp>

namespace pgflume::detail {
namespace {

// Made ahead of the first commit, since copying an exception takes no memory and making one does.
const commit_unknown_error& commit_out_of_memory() {
  static const commit_unknown_error made{
      "the transaction may or may not have committed: the client ran out of memory"};
  return made;
}

// In a handler. A commit that got no answer must never pass for one that failed.
[[noreturn]] void throw_commit_unknown(const std::exception& cause) {
  try {
    if (dynamic_cast<const std::bad_alloc*>(&cause) != nullptr) throw;
    throw commit_unknown_error{std::string{"the transaction may or may not have committed: "} +
                               cause.what()};
  } catch (const std::bad_alloc&) {
    throw commit_unknown_error{commit_out_of_memory()};
  }
}

}  // namespace

engine::engine(const std::string& conninfo, const connection_options& options,
               std::shared_ptr<io::wakeup> signal)
    : protocol_(options.max_message_size),
      watchdog_(options.cancel_timeout, std::move(signal)),
      link_(std::in_place, conninfo, options.default_keywords),
      trace_(options.shows_parameters),
      runner_(options.statement_cache_size),
      has_cache_(options.statement_cache_size != 0) {
  link_->copy_settings(protocol_.reported());
  protocol_.follow_login();
  if (options.coalescing == read_coalescing::on) coalescer_.emplace();
}

void engine::require_open() const {
  if (!link_) throw connection_error{"the connection is closed"};
}

void engine::start(session::request wanted) {
  require_open();
  if (running_) throw_busy();
  const bool sends = wanted.goal != purpose::await_notification;
  if (wanted.goal == purpose::commit) commit_out_of_memory();
  wanted.statement = statement_for(wanted);
  if (sends) {
    statements_->collect_dropped(closing_);
    if (lasting_statements_) lasting_statements_->collect_dropped(closing_);
    wanted.closing = closing_;
  }
  trace_.start(wanted);
  if (recorder != nullptr) recorder->start(wanted);
  send(wanted);
  if (sends) closing_.clear();
  watchdog_.start(link_->handle(), wanted.query);
  if (coalescer_) coalescer_.emplace();
  paused_until_.reset();
  drained_ = sends;  // No answer can be there yet, so the first read would be wasted.
  just_read_ = false;
  received_ = 0;
  running_ = true;
}

progress engine::advance() {
  try {
    return turn();
  } catch (const std::exception& cause) {
    close();
    if (protocol_.goal() == purpose::commit) throw_commit_unknown(cause);
    throw;
  } catch (...) {
    close();
    throw;
  }
}

progress engine::turn() {
  for (;;) {
    require_open();
    if (protocol_.busy()) watchdog_.check(protocol_);
    switch (protocol_.next()) {
      case session::action::deliver:
        if (!is_unseen()) return progress::rows;
        take_unseen_rows();
        break;
      case session::action::described:
        if (!is_unseen()) return progress::described;
        break;
      case session::action::preceded:
        return progress::preceded;
      case session::action::produce:
        return progress::wants_data;
      case session::action::done:
        if (!resume()) return finish();
        break;
      case session::action::login_tail:
        link_->finish_message(protocol_.login_tail());
        link_->copy_settings(protocol_.reported());
        break;
      case session::action::notice:
        pass_on_notice();
        break;
      case session::action::transfer:
        if (!transfer()) return progress::must_wait;
        break;
    }
  }
}

bool engine::send_output() {
  wire::write_buffer& output = protocol_.output();
  // A server that keeps up with a large value must not keep a timeout or an event loop waiting.
  constexpr std::size_t most_at_once = std::size_t{4} << 20;
  for (std::size_t total = 0; !output.is_empty();) {
    const std::size_t sent = total < most_at_once ? link_->stream().write(output.unsent()) : 0;
    if (sent == 0) return false;
    output.consume(sent);
    total += sent;
  }
  return true;
}

// Reads even while a write is stuck: the server may not read on until we take its notices.
bool engine::transfer() {
  const bool all_sent = send_output();
  const bool just_read = std::exchange(just_read_, false);
  // While there is more to write, a read only looks for an error, and must not wait.
  if (std::exchange(drained_, false) && !(all_sent && protocol_.wants_data())) {
    const bool pause = paused_until_ && all_sent;
    if (!pause || *paused_until_ > io::clock::now()) {
      awaited_ = {!pause, !all_sent,
                  std::min(watchdog_.next_check(), pause ? *paused_until_ : io::watchdog::never)};
      return false;
    }
  }

  // Even a server that is always ahead must leave an event loop a turn between reads.
  if (just_read || (shares_reads_ && !share_.may_read(received_))) {
    awaited_ = {.until = io::clock::time_point::min()};
    return false;
  }

  io::read_result got;
  try {
    got = link_->stream().read(protocol_.input_space());
  } catch (const connection_error&) {
    // A pooler gives its reason for hanging up as a mere error.
    if (const auto& reason = protocol_.outcome().server_failure) throw connection_error{*reason};
    throw;
  }
  protocol_.received(got.bytes);
  received_ += got.bytes;
  if (shares_reads_) io::read_share::spend(got.bytes);
  drained_ = got.drained;
  just_read_ = true;
  if (coalescer_) {
    coalescer_->on_read(got.bytes);
    if (drained_) paused_until_ = coalescer_->on_drained(io::clock::now());
  }
  return true;
}

progress engine::finish() {
  cancels().disarm();
  if (cancels().in_flight()) {
    if (io::clock::now() < watchdog_.patience()) {
      awaited_ = {.until = watchdog_.patience()};
      return progress::must_wait;
    }
    close();  // The outcome stands, but the request could hit the next query.
  }
  running_ = false;
  if (recorder != nullptr) recorder->end(protocol_.outcome());
  return progress::done;
}

void engine::pass_on_notice() {
  // A copy, in case the handler replaces itself.
  const std::shared_ptr<const notice_handler> handler = notice_handler_;
  if (!handler || protocol_.outcome().client_failure) return;
  try {
    (*handler)(protocol_.notice());
  } catch (...) {
    protocol_.fail(std::current_exception());
  }
}

void engine::on_notice(notice_handler handler) {
  notice_handler_ = handler ? std::make_shared<const notice_handler>(std::move(handler)) : nullptr;
}

void engine::on_query(query_handler handler) {
  trace_.handler = handler ? std::make_shared<const query_handler>(std::move(handler)) : nullptr;
}

void engine::close() noexcept {
  if (!link_) return;
  if (protocol_.busy()) {
    cancels().send();       // Hanging up does not stop a query that sends nothing.
    io::hang_up(socket());  // libpq's goodbye could complete a half-written message.
  }
  cancels().disarm();
  link_.reset();
  running_ = false;
}

connection_state engine::state() const noexcept {
  if (!link_) return connection_state::closed;
  return running_ ? connection_state::busy : protocol_.state();
}

}  // namespace pgflume::detail
