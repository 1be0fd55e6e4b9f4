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

#include "session/notification_queue.hpp"
#include "session/recent_columns.hpp"
#include "session/request.hpp"
#include "session/settings.hpp"
#include "session/verdict.hpp"
#include "wire/message.hpp"
#include "wire/read_buffer.hpp"
#include "wire/write_buffer.hpp"

namespace pgflume::session {

/// What the driver is to do next.
enum class action {
  transfer,    ///< Send `output()`, if any, and read into `input_space()`.
  notice,      ///< Pass on `notice()`.
  login_tail,  ///< Give libpq `login_tail()`, the rest of a message that it began to read.
  described,   ///< `columns()` is known.
  deliver,     ///< Pass on `batch()` or `piece()`, which is valid until the next call.
  preceded,    ///< A preceding or following statement has ended. Its rows were delivered.
  produce,     ///< All is sent: add more data, or call `end_data()`.
  done,        ///< `outcome()` is final, and another request may start.
};

/// The protocol, with no I/O: it takes bytes and says what to do next. Once `next()` has thrown,
/// the connection must be closed.
class machine {
 public:
  explicit machine(std::size_t max_message_size) : max_message_size_(max_message_size) {}

  /// Throws `usage_error`, with nothing sent, for a request that the protocol cannot carry. It
  /// may replace a pipeline that has no execution yet.
  void start(const request& wanted);
  action next();
  /// Throws `usage_error` for parameters that the client encoding would garble.
  void check_encoding(const detail::parameter_list& parameters) const {
    if (parameters.needs_ascii_safe_encoding) require_ascii_safe_encoding();
  }
  /// Says that libpq has read the bytes so far, and may have stopped in the middle of a notice.
  void follow_login() noexcept { follows_login_ = true; }

  /// Drops the rows to come. An interruption overrides leaving early.
  void stop(stop_reason reason) noexcept;
  /// Leaves early, and ends the exchange with this error.
  void fail(std::exception_ptr error) noexcept;
  /// After a stopped request that was only a step of the caller's: makes its outcome an abort.
  void give_up() noexcept { verdict_.aborted_by_client = true; }
  /// After leaving early inside a transaction that is about to be rolled back: cancels after all.
  void cancel_rest() noexcept { verdict_.cancel_wanted = true; }
  /// Leaving early inside a transaction does not cancel, since that would abort it.
  bool wants_cancel() const noexcept;

  /// Whether the exchange is a pipeline or a load whose data has not ended.
  bool wants_data() const noexcept { return wants_data_; }
  /// Enough has gathered for a write, so let the driver run before adding more.
  bool output_is_full() const noexcept { return out_.is_full(); }
  void add_execution(const detail::parameter_list& parameters);
  void add_copy_data(std::string_view bytes);
  void end_data();

  wire::write_buffer& output() noexcept { return out_; }
  std::span<char> input_space() { return in_.prepare(awaited_); }
  void received(std::size_t bytes) noexcept {
    in_.commit(bytes);
    has_read_ = true;
  }
  bool has_unread_input() const noexcept { return !in_.unread().empty(); }
  /// Keeps the bytes of the batches so far alive and in place.
  std::shared_ptr<const wire::block> retain_input() noexcept { return in_.retain(); }

  bool busy() const noexcept { return next_reply_ < plan_.replies.size(); }
  connection_state state() const noexcept { return busy() ? connection_state::busy : state_; }
  /// Whether the columns, the batch and the progress are those of a preceding or following
  /// statement.
  bool is_preceding() const noexcept { return plan_.preceding > 0; }
  bool in_transaction() const noexcept { return state_ == connection_state::in_transaction; }
  backslashes strings() const noexcept { return settings_.strings(); }
  /// Null unless the statement returns a result.
  const std::shared_ptr<const column_list>& columns() const noexcept { return columns_; }
  batch_view batch() const noexcept { return batch_; }
  const detail::field_piece& piece() const noexcept { return piece_; }
  const diagnostic& notice() const noexcept { return notice_; }
  std::string_view login_tail() const noexcept { return login_tail_; }
  const verdict& outcome() const noexcept { return verdict_; }
  bool holds_procedure() const noexcept { return plan_.is_procedure; }
  purpose goal() const noexcept { return plan_.goal; }
  const std::vector<oid>& parameter_types() const noexcept { return parameter_types_; }
  std::uint64_t transactions_ended() const noexcept { return transactions_ended_; }
  notification_queue& notifications() noexcept { return notifications_; }
  settings& reported() noexcept { return settings_; }

 private:
  reply expected() const noexcept { return plan_.replies[next_reply_]; }
  /// A load's columns are those of its probe, which is never run.
  bool returns_rows() const noexcept { return columns_ && plan_.goal != purpose::copy_in; }
  void require_ascii_safe_encoding() const;
  std::optional<action> find_login_tail();
  bool take_rows();
  bool reads_pieces() const noexcept {
    return plan_.goal == purpose::read_field && expected() == reply::completed && columns_ &&
           columns_->size() == 1;
  }
  /// Nothing if no row comes next.
  std::optional<action> next_piece();
  void begin_field(std::string_view header);
  std::optional<action> on_input_exhausted();
  bool is_at_commit_point() const noexcept;
  void pass_commit_point();
  bool may_commit() const noexcept;
  void end_own_block();
  void handle_block_end(wire::message message);
  void abort_transaction();
  void abort_data();
  void end_data_after_error();
  void locate_in_pipeline(diagnostic& error) const;
  std::optional<action> handle_description(wire::message message);
  std::optional<action> handle_own_bind(wire::message message);
  std::optional<action> handle_statement_end(wire::message message);
  std::optional<action> handle_one_of_many(wire::message message);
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
  recent_columns recent_columns_;
  diagnostic notice_;
  notification_queue notifications_;
  std::uint64_t transactions_ended_ = 0;

  plan plan_;
  std::size_t next_reply_ = 0;
  std::shared_ptr<const column_list> columns_;
  batch_view batch_;
  detail::field_piece piece_;
  std::size_t field_left_ = 0;
  verdict verdict_;
  /// The request's own, while the following statements run.
  std::optional<summary> own_progress_;
  std::vector<oid> parameter_types_;
  std::uint64_t executions_ = 0;
  std::uint64_t completions_ = 0;
  int block_endings_ = 0;
  bool is_described_ = false;
  bool wants_data_ = false;
  bool has_preceded_ = false;
  bool has_read_ = false;
  bool follows_login_ = false;
  std::string_view login_tail_;
};

}  // namespace pgflume::session
