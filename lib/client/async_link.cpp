#include <pgflume/detail/async_link.hpp>

#include <atomic>
#include <mutex>
#include <utility>

#include "client/engine.hpp"
#include "client/lease_baseline.hpp"
#include "io/background.hpp"
#include "io/poller.hpp"

namespace pgflume::detail {
namespace {

// Its last owner may be the thread, which then closes a connection that nobody waits for.
struct connect_attempt {
  std::shared_ptr<engine> made;
  std::exception_ptr failure;
  std::atomic<bool> finished = false;
};

// The engine may outlive the link, under a range.
struct notice_slot {
  void call(const diagnostic& notice) {
    if (muted) return;
    std::unique_lock lock{mutex};
    const std::shared_ptr<const notice_handler> current = handler;
    lock.unlock();
    if (current) (*current)(notice);
  }

  bool muted = false;  // For the operation that has the connection.
  std::mutex mutex;
  std::shared_ptr<const notice_handler> handler;
};

}  // namespace

struct async_link::state {
  std::shared_ptr<io::wakeup> signal = std::make_shared<io::wakeup>();
  io::poller poller{*signal};
  std::shared_ptr<connect_attempt> attempt;
  std::shared_ptr<notice_slot> notices = std::make_shared<notice_slot>();
  std::atomic<connection_state> published = connection_state::closed;
  bool in_transaction = false;
  std::chrono::milliseconds cancel_timeout{};

  io::clock::time_point connect_deadline;
  std::atomic<bool> has_new_query_handler = false;

  // Guards changes of these, and their use by other threads.
  std::mutex mutex;
  std::shared_ptr<engine> driven;
  session::settings settings;
  std::shared_ptr<const query_handler> on_query;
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
  auto attempt = std::make_shared<connect_attempt>();
  try {
    io::run_in_background([attempt, signal = state_->signal, conninfo = std::move(conninfo),
                           options = std::move(options), set_up = std::move(set_up)] {
      try {
        attempt->made = std::make_shared<engine>(conninfo, options, signal);
        if (set_up) set_up(attempt->made);
      } catch (...) {
        attempt->failure = std::current_exception();
      }
      attempt->finished = true;
      signal->signal();
    });
  } catch (const std::system_error& cause) {
    throw connect_error{std::string{"cannot start a thread to connect: "} + cause.what()};
  }
  state_->attempt = std::move(attempt);
  state_->poller.forget_socket();
}

bool async_link::finish_connect() {
  if (!state_->attempt->finished) return false;
  const std::shared_ptr<connect_attempt> attempt = std::move(state_->attempt);
  if (attempt->failure) std::rethrow_exception(std::exchange(attempt->failure, nullptr));
  attempt->made->on_notice(
      [slot = state_->notices](const diagnostic& notice) { slot->call(notice); });
  {
    const std::lock_guard lock{state_->mutex};
    state_->settings = attempt->made->protocol().reported();
    state_->driven = std::move(attempt->made);
    state_->has_new_query_handler = true;
  }
  if (state_->driven->baseline) restore_handlers();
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
  state_->notices->muted = false;
  if (!state_->driven) return;
  state_->driven->share_reads();
  state_->driven->trace().is_muted = false;
  if (state_->has_new_query_handler) {
    const std::lock_guard lock{state_->mutex};
    state_->has_new_query_handler = false;
    state_->driven->trace().handler = state_->on_query;
  }
}

void async_link::mute_handlers() noexcept {
  state_->notices->muted = true;
  if (state_->driven) state_->driven->trace().is_muted = true;
}

std::chrono::milliseconds async_link::cancel_timeout() const noexcept {
  return state_->cancel_timeout;
}

bool async_link::in_transaction() const noexcept { return state_->in_transaction; }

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
  if (state_->driven) state_->driven->close();
}

void async_link::publish() noexcept {
  if (!state_->driven) return;
  const connection_state now = state_->driven->state();
  state_->published = now;
  if (now != connection_state::busy) {
    state_->in_transaction =
        now == connection_state::in_transaction || now == connection_state::failed_transaction;
  }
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
  // The old handler is destroyed after the lock is released.
  auto next = handler ? std::make_shared<const notice_handler>(std::move(handler)) : nullptr;
  const std::lock_guard lock{state_->notices->mutex};
  state_->notices->handler.swap(next);
}

void async_link::on_query(query_handler handler) {
  auto next = handler ? std::make_shared<const query_handler>(std::move(handler)) : nullptr;
  const std::lock_guard lock{state_->mutex};
  state_->on_query.swap(next);
  state_->has_new_query_handler = true;
}

void async_link::restore_handlers() {
  std::unique_lock lock{state_->mutex};
  const std::shared_ptr<const lease_baseline> left =
      state_->driven ? state_->driven->baseline : nullptr;
  lock.unlock();
  on_notice(left ? left->on_notice : nullptr);
  on_query(left ? left->on_query : nullptr);
}

}  // namespace pgflume::detail
