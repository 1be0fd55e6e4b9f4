#include <pgflume/detail/async_link.hpp>

#include <atomic>
#include <mutex>
#include <utility>

#include "client/background_login.hpp"
#include "client/session_baseline.hpp"
#include "client/session_reset.hpp"
#include "io/poller.hpp"

namespace pgflume::detail {
namespace {

// The handlers that any thread may set. The engine may outlive the link, under a range. An old
// handler is destroyed after the lock is released.
struct handler_slot {
  void pass_on(const diagnostic& notice) {
    if (is_muted) return;
    if (const auto handler = current().on_notice) (*handler)(notice);
  }
  handlers current() {
    const std::lock_guard lock{mutex};
    return listeners;
  }
  /// `place` is `listeners` or one of its members.
  template <class Place>
  void replace(Place& place, Place next) noexcept {
    const std::lock_guard lock{mutex};
    std::swap(place, next);
    has_changed = true;
  }

  bool is_muted = false;  // For the operation that has the connection.
  /// The engine has yet to get them.
  std::atomic<bool> has_changed = false;
  std::mutex mutex;
  handlers listeners;
};

}  // namespace

struct async_link::state {
  std::shared_ptr<io::wakeup> signal = std::make_shared<io::wakeup>();
  io::poller poller{*signal};
  std::shared_ptr<background_login> attempt;
  std::shared_ptr<handler_slot> slot = std::make_shared<handler_slot>();
  std::shared_ptr<const notice_handler> notice_relay = share_handler<notice_handler>(
      [slot = slot](const diagnostic& notice) { slot->pass_on(notice); });
  std::atomic<connection_state> published = connection_state::closed;
  std::chrono::milliseconds cancel_timeout{};
  io::clock::time_point connect_deadline;

  // Guards changes of these, and their use by other threads.
  std::mutex mutex;
  std::shared_ptr<engine> driven;
  session::settings settings;
  session_reset reset;
};

async_link::async_link() : state_(std::make_unique<state>()) {}

async_link::~async_link() { close(); }

int async_link::descriptor() const noexcept { return state_->poller.descriptor(); }

void async_link::begin_connect(std::string conninfo, connection_options options,
                               std::function<void(const std::shared_ptr<engine>&)> set_up,
                               std::chrono::steady_clock::time_point deadline) {
  state_->connect_deadline = deadline;
  if (state_->attempt) return;
  if (state_->driven && state_->driven->state() != connection_state::closed) {
    throw usage_error{"the connection is open already"};
  }
  state_->cancel_timeout = options.cancel_timeout;
  auto log_in = [signal = state_->signal, conninfo = std::move(conninfo),
                 options = std::move(options),
                 set_up = std::move(set_up)](std::shared_ptr<engine>& made) {
    auto fresh = std::make_shared<engine>(conninfo, options, signal);
    if (set_up) set_up(fresh);
    made = std::move(fresh);
  };
  state_->attempt = start_login(std::move(log_in), state_->signal);
  state_->poller.forget_socket();
}

void async_link::begin_blocking(std::function<void(const std::shared_ptr<engine>&)> work) {
  std::shared_ptr<engine> lent = driven();
  state_->poller.watch(lent->socket(), {});
  state_->connect_deadline = io::watchdog::never;
  lent->share_reads(false);
  lent->listeners = lent->baseline->listeners;
  {
    const std::lock_guard lock{state_->mutex};
    state_->driven.reset();
  }
  state_->attempt = start_login(std::move(work), state_->signal, std::move(lent));
}

bool async_link::finish_connect() {
  if (!state_->attempt->has_ended) return false;
  const std::shared_ptr<background_login> attempt = std::move(state_->attempt);
  const std::exception_ptr failure = std::exchange(attempt->failure, nullptr);
  // A connection that was lent outlasts a failure.
  if (!attempt->made) std::rethrow_exception(failure);
  if (attempt->made->baseline)
    state_->slot->replace(state_->slot->listeners, attempt->made->listeners);
  {
    const std::lock_guard lock{state_->mutex};
    state_->settings = attempt->made->protocol().reported();
    state_->driven = std::move(attempt->made);
    state_->slot->has_changed = true;
  }
  if (failure) std::rethrow_exception(failure);
  return true;
}

bool async_link::is_connecting() const noexcept { return state_->attempt != nullptr; }

void async_link::abandon_connect() noexcept { state_->attempt.reset(); }

const std::shared_ptr<engine>& async_link::driven() const {
  if (!state_->driven) throw connection_error{"the connection is closed: call async_connect first"};
  return state_->driven;
}

void async_link::on_resume() noexcept {
  state_->signal->clear();
  state_->slot->is_muted = false;
  if (!state_->driven) return;
  state_->driven->share_reads(true);
  state_->driven->trace().is_muted = false;
  if (state_->slot->has_changed) {
    state_->slot->has_changed = false;
    state_->driven->listeners = state_->slot->current();
    state_->driven->listeners.on_notice = state_->notice_relay;
  }
}

void async_link::mute_handlers() noexcept {
  state_->slot->is_muted = true;
  if (state_->driven) state_->driven->trace().is_muted = true;
}

std::chrono::milliseconds async_link::cancel_timeout() const noexcept {
  return state_->cancel_timeout;
}

bool async_link::end_lease() noexcept {
  state_->slot->has_changed = true;  // The reset gives the engine the hook's own.
  return state_->driven && state_->reset.send(state_->driven);
}

void async_link::begin_check(std::chrono::milliseconds limit) noexcept {
  state_->reset.begin_check(limit);
}

bool async_link::finish_check() { return state_->reset.advance(driven()); }

bool async_link::arm() {
  if (state_->attempt) {
    state_->poller.watch(-1, {.until = state_->connect_deadline});
    return true;
  }
  const io::wait_condition& awaited = state_->driven->awaited();
  if (awaited.until == io::clock::time_point::min()) return false;
  state_->poller.watch(state_->driven->socket(), awaited);
  return true;
}

void async_link::close() noexcept {
  state_->reset.settle();
  if (state_->driven) state_->driven->close();
}

void async_link::publish() noexcept {
  if (!state_->driven) return;
  state_->published = state_->driven->state();
  const session::settings& current = state_->driven->protocol().reported();
  const std::lock_guard lock{state_->mutex};
  try {
    if (current.changes() != state_->settings.changes())
      state_->settings = session::settings{current};
  } catch (const std::bad_alloc&) {  // The next operation tries again.
  }
}

void async_link::wake() noexcept { state_->signal->signal(); }

void async_link::interrupt() noexcept {
  const std::lock_guard lock{state_->mutex};
  if (state_->driven) state_->driven->cancels().interrupt();
}

void async_link::forget_interrupt() noexcept {
  const std::lock_guard lock{state_->mutex};
  if (state_->driven) state_->driven->cancels().forget();
}

void async_link::interrupt_for_good() noexcept {
  const std::lock_guard lock{state_->mutex};
  if (!state_->driven) return;
  state_->driven->cancels().send_again_later();
  state_->driven->cancels().interrupt();
}

connection_state async_link::published_state() const noexcept { return state_->published; }

std::optional<std::string> async_link::published_setting(std::string_view name) const {
  const std::lock_guard lock{state_->mutex};
  const std::optional<std::string_view> value = state_->settings.get(name);
  return value ? std::optional<std::string>{*value} : std::nullopt;
}

void async_link::on_notice(notice_handler handler) {
  state_->slot->replace(state_->slot->listeners.on_notice, share_handler(std::move(handler)));
}

void async_link::on_query(query_handler handler) {
  state_->slot->replace(state_->slot->listeners.on_query, share_handler(std::move(handler)));
}

void async_link::on_query_start(query_start_handler handler) {
  state_->slot->replace(state_->slot->listeners.on_query_start, share_handler(std::move(handler)));
}

void async_link::restore_handlers() noexcept {
  std::unique_lock lock{state_->mutex};
  const std::shared_ptr<const session_baseline> left =
      state_->driven ? state_->driven->baseline : nullptr;
  lock.unlock();
  state_->slot->replace(state_->slot->listeners, left ? left->listeners : handlers{});
}

}  // namespace pgflume::detail
