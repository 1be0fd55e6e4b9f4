#include "client/engine.hpp"

#include <algorithm>
#include <cstdio>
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
      runner_(options.statement_cache_size) {
  link_->copy_settings(protocol_.reported());
  protocol_.follow_login();
  if (options.coalescing == read_coalescing::on) coalescer_.emplace();
}

void engine::require_open() const {
  process_.require_own();
  if (!link_) throw connection_error{"the connection is closed"};
}

std::shared_ptr<borrower> engine::excluding_borrower() const noexcept {
  if (borrower_.expired() || process_.is_inherited()) return nullptr;
  std::shared_ptr<borrower> holder = borrower_.lock();
  return holder && holder->excludes_caller() ? holder : nullptr;
}

void engine::lend(std::weak_ptr<borrower> to) {
  if (excluding_borrower()) throw_busy();
  borrower_ = std::move(to);
}

void engine::recall() noexcept {
  if (const std::shared_ptr<borrower> holder = excluding_borrower()) holder->give_back();
}

void engine::start(session::request wanted) {
  if (excluding_borrower()) throw_busy();
  require_open();
  if (running_) throw_busy();
  if (unreported_) std::rethrow_exception(std::exchange(unreported_, nullptr));
  refuse_early_ending(wanted);
  if (wanted.goal == purpose::commit) commit_out_of_memory();
  trace_.start(wanted, listeners);
  has_leftover_ ? wait_behind_leftover(wanted) : dispatch(wanted);
  // The limit of a wait for a notification is no timeout, and must not cancel a leftover.
  const bool is_timed = !has_leftover_ || wanted.goal != purpose::await_notification;
  watchdog_.start(is_timed ? wanted.query.timeout : std::nullopt);
  running_ = true;
  trace_.announce();
}

void engine::dispatch(session::request& wanted) {
  const bool sends = wanted.goal != purpose::await_notification;
  wanted.statement = statement_for(wanted);
  if (sends) {
    statements_->collect_dropped(closing_);
    if (lasting_statements_) lasting_statements_->collect_dropped(closing_);
    wanted.closing = closing_;
  }
  send(wanted);
  if (sends) closing_.clear();
  watchdog_.aim_at(sends ? link_->handle() : nullptr);
  if (coalescer_) coalescer_.emplace();
  paused_until_.reset();
  drained_ = sends;  // No answer can be there yet, so the first read would be wasted.
  just_read_ = false;
  received_ = 0;
}

void engine::guard_transaction() noexcept {
  if (protocol_.state() == connection_state::idle) return;
  guarded_transaction_ = protocol_.transactions_ended();
}

progress engine::advance() {
  try {
    return turn();
  } catch (const std::exception& cause) {
    close();
    if (protocol_.goal() == purpose::commit && !process_.is_inherited())
      throw_commit_unknown(cause);
    throw;
  } catch (...) {
    close();
    throw;
  }
}

progress engine::turn() {
  require_open();
  for (;;) {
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
        if (resume()) break;
        if (!await_cancel_request()) return progress::must_wait;
        if (has_leftover_ && start_after_leftover()) break;
        running_ = false;
        return progress::done;
      case session::action::login_tail:
        link_->finish_message(protocol_.login_tail());
        link_->copy_settings(protocol_.reported());
        break;
      case session::action::notice:
        pass_on_notice();
        require_open();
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
  // An answer that is shorter than one of the server's flushes is not worth a look at the clock.
  constexpr std::uint64_t one_flush = 8192;
  if (coalescer_ && received_ >= one_flush) {
    coalescer_->on_read(got.bytes);
    if (drained_) paused_until_ = coalescer_->on_drained(io::clock::now());
  }
  return true;
}

// False while a cancel request is on its way, which could hit the next query.
bool engine::await_cancel_request() {
  cancels().disarm();
  if (!cancels().in_flight()) return true;
  if (io::clock::now() < watchdog_.patience()) {
    awaited_ = {.until = watchdog_.patience()};
    return false;
  }
  close();  // The outcome stands.
  return true;
}

void engine::pass_on_notice() {
  // A copy, in case the handler replaces itself.
  const std::shared_ptr<const notice_handler> handler = listeners.on_notice;
  if (!handler || protocol_.outcome().client_failure || protocol_.goal() == purpose::reset) return;
  try {
    (*handler)(protocol_.notice());
  } catch (...) {
    protocol_.fail(std::current_exception());
  }
}

void engine::close() noexcept {
  recall();
  if (!link_) return;
  if (!process_.is_inherited()) {
    report_last_resort();
    if (has_leftover_) cancels().arm(link_->handle());
    // A pool's reset ends by itself, and is often still unread when its connection is closed.
    const bool is_harmless = protocol_.goal() == purpose::reset && protocol_.output().is_empty();
    if (protocol_.busy() && !is_harmless) {
      cancels().send();       // Hanging up does not stop a query that sends nothing.
      io::hang_up(socket());  // libpq's goodbye could complete a half-written message.
    }
    cancels().disarm();
  }
  link_.reset();
  running_ = false;
}

connection_state engine::state() const noexcept {
  if (excluding_borrower()) return connection_state::busy;
  if (!link_ || process_.is_inherited()) return connection_state::closed;
  if (running_) return connection_state::busy;
  return has_leftover_ ? connection_state::in_transaction : protocol_.state();
}

// A destructor cannot throw, and no call is left that could.
void engine::report_last_resort() noexcept {
  if (!std::exchange(unreported_, nullptr)) return;
  std::fputs(
      "pgflume: a statement was undone with all that it had written, because its rows were not "
      "read to their end\n",
      stderr);
}

void engine::end_lease() noexcept {
  report_last_resort();
  cancels().forget();
}

void engine::forget_session() {
  if (!protocol_.notifications().empty()) protocol_.notifications() = {};
  runner_.forget_statements();
  // A registry that nothing else holds cannot pass for that of an earlier lease.
  statements_->collect_dropped(closing_);
  if (statements_.use_count() > 1) statements_ = std::make_shared<statement_registry>();
}

}  // namespace pgflume::detail
