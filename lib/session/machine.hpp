#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/connection_state.hpp>

#include "session/request.hpp"
#include "session/settings.hpp"
#include "session/verdict.hpp"
#include "wire/message.hpp"
#include "wire/read_buffer.hpp"
#include "wire/write_buffer.hpp"

namespace pgflume::session {

/// What the driver is to do next.
enum class action {
  transfer,   ///< Send `output()`, if any, and read into `input_space()`.
  notice,     ///< Pass on `notice()`.
  described,  ///< `columns()` is known.
  deliver,    ///< Pass on `batch()`, which is valid until the next call.
  done,       ///< `outcome()` is final, and another request may start.
};

/// The protocol, with no I/O: it takes bytes and says what to do next. Once `next()` has thrown,
/// the connection must be closed.
class machine {
 public:
  explicit machine(std::size_t max_message_size) : max_message_size_(max_message_size) {}

  /// Throws `usage_error`, with nothing sent, for a request that the protocol cannot carry.
  void start(const request& wanted);
  action next();

  /// Drops the rows to come. An interruption overrides leaving early.
  void stop(stop_reason reason) noexcept;
  /// Leaves early, and ends the exchange with this error.
  void fail(std::exception_ptr error) noexcept;
  /// Leaving early inside a transaction does not cancel, since that would abort it.
  bool wants_cancel() const noexcept;

  wire::write_buffer& output() noexcept { return out_; }
  std::span<char> input_space() { return in_.prepare(awaited_); }
  void received(std::size_t bytes) noexcept { in_.commit(bytes); }
  /// Keeps the bytes of the batches so far alive and in place.
  std::shared_ptr<const wire::block> retain_input() noexcept { return in_.retain(); }

  bool busy() const noexcept { return next_reply_ < replies_.size(); }
  connection_state state() const noexcept { return busy() ? connection_state::busy : state_; }
  /// Null unless the statement returns a result.
  const std::shared_ptr<const column_list>& columns() const noexcept { return columns_; }
  batch_view batch() const noexcept { return batch_; }
  const diagnostic& notice() const noexcept { return notice_; }
  const verdict& outcome() const noexcept { return verdict_; }
  settings& reported() noexcept { return settings_; }

 private:
  bool take_rows();
  std::optional<action> handle(wire::message message);
  std::optional<action> handle_reply(wire::message message);
  bool handle_completion(wire::message message);
  void handle_error(wire::message message);
  void handle_ready(wire::message message);
  void refuse_copy(wire::backend response);
  void expect_instead(std::initializer_list<reply> replies);

  std::size_t max_message_size_;
  wire::read_buffer in_;
  wire::write_buffer out_;
  std::size_t awaited_ = 0;
  connection_state state_ = connection_state::idle;
  settings settings_;
  diagnostic notice_;

  purpose goal_ = purpose::execute;
  std::vector<reply> replies_;
  std::size_t next_reply_ = 0;
  std::shared_ptr<const column_list> columns_;
  batch_view batch_;
  verdict verdict_;
};

}  // namespace pgflume::session
