#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/connection_options.hpp>
#include <pgflume/connection_state.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/query_event.hpp>

namespace pgflume::detail {

class engine;

/// A connection as an event loop sees it: one descriptor to watch, and calls that never block.
/// It knows nothing of Boost.
class PGFLUME_API async_link {
 public:
  async_link();
  async_link(const async_link&) = delete;
  async_link& operator=(const async_link&) = delete;
  ~async_link();

  int descriptor() const noexcept;

  // For the one operation that has the connection.

  /// Connects on a thread that owns all it touches. Throws `usage_error` if already connected.
  /// `set_up` runs there too. The descriptor is also readable at `deadline`. If a login is under
  /// way, it goes on with that.
  void begin_connect(std::string conninfo, connection_options options,
                     std::function<void(const std::shared_ptr<engine>&)> set_up = {},
                     std::chrono::steady_clock::time_point deadline =
                         std::chrono::steady_clock::time_point::max());
  /// Lends the open connection to such a thread, for `work` that blocks.
  void begin_blocking(std::function<void(const std::shared_ptr<engine>&)> work);
  bool is_connecting() const noexcept;
  /// False while either thread is at work. Throws its error.
  bool finish_connect();
  void abandon_connect() noexcept;

  /// For a pool, as a lease ends: sends the reset. False if the connection is of no further use.
  bool end_lease() noexcept;
  /// These two are as in `session_reset`, before the next lease.
  void begin_check(std::chrono::milliseconds limit) noexcept;
  bool finish_check();

  /// Throws `connection_error` if there has been no connection.
  const std::shared_ptr<engine>& driven() const;
  /// Call first on each resumption, before looking at what a `wake()` may have been for.
  void on_resume() noexcept;
  /// Until the next `on_resume()`.
  void mute_handlers() noexcept;
  std::chrono::milliseconds cancel_timeout() const noexcept;
  /// After a `must_wait`: sets the descriptor up, or says false if there is only a turn to give.
  bool arm();
  void close() noexcept;
  /// Makes the state and the settings as they are now the answers of the calls below.
  void publish() noexcept;

  // For any thread.

  void wake() noexcept;
  /// Cancels the running query, if any.
  void interrupt() noexcept;
  /// Takes back an `interrupt()` that has been reported with no query running.
  void forget_interrupt() noexcept;
  /// The same as `interrupt()` before a close, after which no operation is left to repeat the
  /// request.
  void interrupt_for_good() noexcept;
  connection_state published_state() const noexcept;
  std::optional<std::string> published_setting(std::string_view name) const;
  void on_notice(notice_handler handler);
  void on_query(query_handler handler);
  void on_query_start(query_start_handler handler);
  /// To those of a pool's hook, or to none.
  void restore_handlers() noexcept;

 private:
  struct state;
  std::unique_ptr<state> state_;
};

}  // namespace pgflume::detail
