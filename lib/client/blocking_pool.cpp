#include <pgflume/blocking_pool.hpp>

#include <utility>

#include <pgflume/detail/pool_seat.hpp>

#include "client/background_login.hpp"
#include "client/session_reset.hpp"

namespace pgflume {
namespace detail {

struct queued_thread : thread_waiter {
  static constexpr std::chrono::milliseconds patience{1};
};

struct blocking_link {
  std::shared_ptr<background_login> login{};
  std::optional<connection> db{};
  /// A lease can assign another connection to `db`.
  std::weak_ptr<engine> own{};
  std::unique_ptr<session_reset> reset = std::make_unique<session_reset>();
};

struct blocking_pool_state : pool_policy<blocking_link, queued_thread> {
  using pool_policy::pool_policy;

  static bool hand_back(blocking_link& link, bool is_used) noexcept {
    if (link.login) return true;
    if (!link.db || !link.db->is_open() || access::state(*link.db) != link.own.lock()) return false;
    return !is_used || link.reset->send(access::state(*link.db));
  }
};

struct blocking_seat : pool_seat<blocking_pool_state> {
  using pool_seat::pool_seat;
};

namespace {

std::shared_ptr<background_login> start_pool_login(const blocking_pool_state& pool) {
  return start_login([hooks = pool.hooks, conninfo = pool.conninfo,
                      options = pool.options.connection](std::shared_ptr<engine>& made) {
    auto fresh = std::make_shared<engine>(conninfo, options);
    hooks->on_connect(fresh);
    made = std::move(fresh);
  });
}

void await_seat(blocking_seat& seat) {
  for (std::optional until = seat.deadline; until && pool_clock::now() < seat.deadline;) {
    seat.place->wait_until(std::min(*until, seat.deadline));
    seat.place->rearm();
    until = seat.pool->claim_seat(seat.place);
  }
}

void finish_login(blocking_seat& seat) {
  blocking_link& link = seat.held.front().link;
  const std::shared_ptr<background_login> login = std::move(link.login);
  try {
    const std::shared_ptr<engine> made = login->take();
    link.own = made;
    link.db = access::make<connection>(made);
  } catch (...) {
    seat.pool->note_failed_login(std::current_exception());
    throw;
  }
  seat.pool->note_login(seat.held.front());
}

void await_login(blocking_seat& seat) {
  if (!seat.held.front().link.login->waiter.wait_until(seat.deadline))
    seat.pool->give_up(seat.asked_at);
}

// Says whether the idle connection, or the login that another gave up on, is now ready.
bool revive(blocking_seat& seat) {
  blocking_link& link = seat.held.front().link;
  if (link.login) await_login(seat);
  try {
    if (link.login) finish_login(seat);
    const std::shared_ptr<engine>& driven = access::state(*link.db);
    link.reset->begin_check(seat.pool->reset_limit(seat.deadline));
    try {
      while (!link.reset->advance(driven)) sleep_until_ready(*driven);
    } catch (const usage_error&) {
      seat.pool->note_refusal(std::current_exception());
      throw;
    }
    return true;
  } catch (const error&) {
    return false;
  }
}

}  // namespace
}  // namespace detail

leased_connection::leased_connection() noexcept = default;
leased_connection::leased_connection(leased_connection&& other) noexcept = default;
leased_connection& leased_connection::operator=(leased_connection&& other) noexcept = default;
leased_connection::~leased_connection() = default;

connection* leased_connection::operator->() const {
  if (!seat_) throw usage_error{"the leased_connection is empty"};
  return &*seat_->held.front().link.db;
}

blocking_pool::blocking_pool(std::string_view conninfo, const pool_options& options)
    : state_(std::make_shared<detail::blocking_pool_state>(conninfo, options)) {}

blocking_pool::~blocking_pool() { detail::close_pool(state_); }

// After the first line, the pool may be destroyed at any time.
leased_connection blocking_pool::acquire(std::optional<std::chrono::milliseconds> limit) {
  auto seat = std::make_unique<detail::blocking_seat>(state_, limit);
  detail::blocking_pool_state& pool = *seat->pool;
  if (seat->place) detail::await_seat(*seat);
  if (!seat->end_wait()) pool.give_up(seat->asked_at);
  pool.require_open();

  seat->held = pool.take_idle();
  if (!seat->held.empty() && !detail::revive(*seat)) {
    pool.discard(seat->held);
    pool.require_open();
  }
  if (seat->held.empty()) {
    seat->held.push_back({{.login = detail::start_pool_login(pool)}});
    detail::await_login(*seat);
    detail::finish_login(*seat);
  }
  if (pool.options.on_acquire) {
    seat->is_used = true;
    pool.hooks->on_acquire(detail::access::state(*seat->held.front().link.db));
  }
  seat->lease();
  leased_connection lease;
  lease.seat_ = std::move(seat);
  return lease;
}

pool_counters blocking_pool::counters() const { return state_->counters(); }

}  // namespace pgflume
