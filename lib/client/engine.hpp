#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/connection_options.hpp>
#include <pgflume/detail/process_mark.hpp>

#include "client/float_typing.hpp"
#include "client/handlers.hpp"
#include "client/prepared_state.hpp"
#include "client/statement_runner.hpp"
#include "client/statement_trace.hpp"
#include "io/coalescer.hpp"
#include "io/link.hpp"
#include "io/read_share.hpp"
#include "io/watchdog.hpp"
#include "session/machine.hpp"

namespace pgflume::detail {

class session_baseline;

/// Work on a thread of its own, which has the caller's connection to itself for a time.
class borrower {
 public:
  /// Whether the calling thread must keep off the connection now.
  virtual bool excludes_caller() const noexcept = 0;
  /// Ends the work, and returns once it has let go of the connection.
  virtual void give_back() noexcept = 0;

 protected:
  ~borrower() = default;
};

/// One connection: the state machine joined to its transport and its clocks. Only the constructor
/// blocks. A driver calls `advance()` and waits as told.
class engine {
 public:
  engine(const std::string& conninfo, const connection_options& options,
         std::shared_ptr<io::wakeup> signal = std::make_shared<io::wakeup>());

  /// Throws `usage_error` if busy and `connection_error` if closed.
  void start(session::request wanted);
  /// After a `prepare` has succeeded.
  std::shared_ptr<const prepared_state> take_prepared();
  /// As the machine's. It may change the parameters.
  void add_execution(parameter_list& parameters);
  void end_data();
  /// Whether the machine runs a look-up of the engine's own, of which the caller sees nothing.
  bool is_unseen() const noexcept {
    return has_leftover_ || bases_ || (floats_ && !floats_->has_ended()) ||
           runner_.is_unseen(protocol_);
  }
  /// If it throws, the connection is closed.
  progress advance();
  const io::wait_condition& awaited() const noexcept { return awaited_; }

  /// For a query that was left early inside a transaction: frees the connection at once, and reads
  /// the rest ahead of the next request, or cancels it if that is a rollback. False if the query
  /// must be run to its end instead.
  bool keep_as_leftover() noexcept;
  /// The next request throws this instead of starting. If none comes, it goes to standard error.
  void report_later(std::exception_ptr failure) noexcept { unreported_ = std::move(failure); }
  /// Until the open transaction ends, only its guard may end it.
  void guard_transaction() noexcept;

  /// Whether it takes turns with the other streams of an event loop.
  void share_reads(bool shares) noexcept { shares_reads_ = shares; }

  /// To the threads that `to` excludes, the connection is then busy. Throws if it is lent already.
  void lend(std::weak_ptr<borrower> to);
  /// Ends the work of a borrower that excludes this thread.
  void recall() noexcept;

  /// Disconnects at once. A running query is sent a cancel request, for which nothing waits.
  void close() noexcept;
  connection_state state() const noexcept;

  session::machine& protocol() noexcept { return protocol_; }
  io::canceller& cancels() const noexcept { return watchdog_.cancels(); }
  /// When to stop waiting for a cancel request.
  io::clock::time_point cancel_patience() noexcept { return watchdog_.patience(); }
  std::chrono::milliseconds cancel_timeout() const noexcept { return watchdog_.cancel_timeout(); }
  /// Gives the running request a time limit, at which the connection is closed.
  void close_after(std::chrono::milliseconds limit) noexcept { watchdog_.close_after(limit); }
  int socket() const noexcept { return link_->socket(); }
  /// The server's process, as the login told it. A pooler makes one up.
  int backend_pid() const noexcept { return link_->backend_pid(); }
  statement_trace& trace() noexcept { return trace_; }

  /// Where to drop a name, so that the next request closes it.
  const std::shared_ptr<statement_registry>& registry() const noexcept { return statements_; }
  std::uint64_t next_cursor_number() noexcept { return ++cursors_; }

  handlers listeners;

  /// While a pool's hook runs, this gathers the text of its statements and parameters.
  std::string* transcript = nullptr;
  /// What every lease is to start with. Null outside a pool.
  std::shared_ptr<session_baseline> baseline;
  /// The statements prepared so far stay valid after a reset.
  void keep_statements() {
    lasting_statements_ = std::exchange(statements_, std::make_shared<statement_registry>());
  }
  /// Forgets what one lease could pass to the next on the client, its session's state aside.
  void end_lease() noexcept;
  /// Forgets that state too, once the server has.
  void forget_session();

 private:
  void refuse_early_ending(const session::request& wanted) const;
  std::string_view statement_for(const session::request& wanted);
  void dispatch(session::request& wanted);
  void send(const session::request& wanted);
  bool type_floats(const session::request& wanted);
  void require_own(const query_state& statement) const;
  void take_unseen_rows();
  /// When a request is done: whether another has been started in its wake.
  bool resume();
  bool resume_floats();
  void wait_behind_leftover(const session::request& wanted);
  bool start_after_leftover();
  bool await_cancel_request();
  progress turn();
  bool transfer();
  bool send_output();
  void pass_on_notice();
  void report_last_resort() noexcept;
  void require_open() const;
  std::shared_ptr<borrower> excluding_borrower() const noexcept;

  process_mark process_;
  std::weak_ptr<borrower> borrower_;
  session::machine protocol_;
  io::watchdog watchdog_;
  std::optional<io::link> link_;
  std::optional<io::coalescer> coalescer_;
  std::shared_ptr<statement_registry> statements_ = std::make_shared<statement_registry>();
  std::shared_ptr<statement_registry> lasting_statements_;
  std::vector<std::string> closing_;
  std::uint64_t cursors_ = 0;
  statement_trace trace_;
  statement_runner runner_;
  std::shared_ptr<prepared_state> preparing_;
  std::optional<base_type_lookup> bases_;
  std::unique_ptr<float_typing> floats_;
  /// An unprepared pipeline, until its first set shows whether it has floats.
  std::unique_ptr<session::held_request> untyped_pipeline_;
  std::unique_ptr<session::held_request> behind_leftover_;
  std::shared_ptr<const failed_statement> leftover_statement_;
  std::exception_ptr unreported_;
  /// As `transactions_ended()` was when a guard's transaction began.
  std::uint64_t guarded_transaction_ = UINT64_MAX;
  io::wait_condition awaited_;
  std::optional<io::clock::time_point> paused_until_;
  io::read_share share_;
  std::uint64_t received_ = 0;
  bool has_leftover_ = false;
  bool shares_reads_ = false;
  bool drained_ = false;
  bool just_read_ = false;
  bool running_ = false;
};

}  // namespace pgflume::detail
