#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include <pgflume/connection_options.hpp>

#include "client/numeric_probe.hpp"
#include "client/prepared_state.hpp"
#include "io/coalescer.hpp"
#include "io/link.hpp"
#include "io/read_share.hpp"
#include "io/watchdog.hpp"
#include "session/machine.hpp"
#include "types/codec/float_parameters.hpp"

namespace pgflume::detail {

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
  bool is_unseen() const noexcept { return bases_ || (probe_ && !probe_->has_ended()); }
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

 private:
  std::string_view statement_for(const session::request& wanted);
  void send(const session::request& wanted);
  bool probe(const session::request& wanted, codecs::which_floats which);
  void take_unseen_rows();
  /// When a request is done: whether another has been started in its wake.
  bool resume();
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
  std::vector<std::string> closing_;
  std::shared_ptr<prepared_state> preparing_;
  std::optional<base_type_lookup> bases_;
  std::unique_ptr<numeric_probe> probe_;
  /// Of an unprepared pipeline, until its first set.
  std::string unprobed_sql_;
  io::wait_condition awaited_;
  std::optional<io::clock::time_point> paused_until_;
  io::read_share share_;
  std::uint64_t received_ = 0;
  bool shares_reads_ = false;
  bool drained_ = false;
  bool just_read_ = false;
  bool running_ = false;
};

}  // namespace pgflume::detail
