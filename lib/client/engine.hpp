#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/connection_options.hpp>

#include "client/hook_record.hpp"
#include "client/numeric_probe.hpp"
#include "client/prepared_state.hpp"
#include "client/statement_runner.hpp"
#include "client/statement_trace.hpp"
#include "io/coalescer.hpp"
#include "io/link.hpp"
#include "io/read_share.hpp"
#include "io/watchdog.hpp"
#include "session/machine.hpp"

namespace pgflume::detail {

struct lease_baseline;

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
    return bases_ || (probe_ && !probe_->has_ended()) || runner_.is_unseen(protocol_);
  }
  /// If it throws, the connection is closed.
  progress advance();
  const io::wait_condition& awaited() const noexcept { return awaited_; }

  /// Has it take turns with the other streams of an event loop.
  void share_reads() noexcept { shares_reads_ = true; }

  /// Disconnects at once. A running query is sent a cancel request, for which nothing waits.
  void close() noexcept;
  connection_state state() const noexcept;

  session::machine& protocol() noexcept { return protocol_; }
  io::canceller& cancels() const noexcept { return watchdog_.cancels(); }
  /// When to stop waiting for a cancel request.
  io::clock::time_point cancel_patience() noexcept { return watchdog_.patience(); }
  std::chrono::milliseconds cancel_timeout() const noexcept { return watchdog_.cancel_timeout(); }
  int socket() const noexcept { return link_->socket(); }
  void on_notice(notice_handler handler);
  void on_query(query_handler handler);
  notice_handler current_notice_handler() const {
    return notice_handler_ ? *notice_handler_ : nullptr;
  }
  statement_trace& trace() noexcept { return trace_; }
  bool has_cache() const noexcept { return has_cache_; }

  /// Where to drop a name, so that the next request closes it.
  const std::shared_ptr<statement_registry>& registry() const noexcept { return statements_; }
  std::uint64_t next_cursor_number() noexcept { return ++cursors_; }

  /// While a pool's hook runs, this is told of every request.
  hook_record* recorder = nullptr;
  /// What that hook left. Null if there was none.
  std::shared_ptr<const lease_baseline> baseline;
  bool has_repeated_hook = false;
  /// The statements prepared so far stay valid after a reset.
  void keep_statements() {
    lasting_statements_ = std::exchange(statements_, std::make_shared<statement_registry>());
  }

 private:
  std::string_view statement_for(const session::request& wanted);
  void send(const session::request& wanted);
  bool probe(const session::request& wanted);
  void require_own(const query_state& statement) const;
  void take_unseen_rows();
  /// When a request is done: whether another has been started in its wake.
  bool resume();
  bool resume_probe();
  progress turn();
  bool transfer();
  bool send_output();
  progress finish();
  void pass_on_notice();
  void require_open() const;

  session::machine protocol_;
  io::watchdog watchdog_;
  std::optional<io::link> link_;
  std::optional<io::coalescer> coalescer_;
  std::shared_ptr<const notice_handler> notice_handler_;
  std::shared_ptr<statement_registry> statements_ = std::make_shared<statement_registry>();
  std::shared_ptr<statement_registry> lasting_statements_;
  std::vector<std::string> closing_;
  std::uint64_t cursors_ = 0;
  statement_trace trace_;
  statement_runner runner_;
  std::shared_ptr<prepared_state> preparing_;
  std::optional<base_type_lookup> bases_;
  std::unique_ptr<numeric_probe> probe_;
  /// Of an unprepared pipeline, until its first set.
  std::optional<query_state> unprobed_;
  row_formats unprobed_formats_;
  io::wait_condition awaited_;
  std::optional<io::clock::time_point> paused_until_;
  io::read_share share_;
  std::uint64_t received_ = 0;
  bool has_cache_;
  bool shares_reads_ = false;
  bool drained_ = false;
  bool just_read_ = false;
  bool running_ = false;
};

}  // namespace pgflume::detail
