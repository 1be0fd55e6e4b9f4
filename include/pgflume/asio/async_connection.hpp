#pragma once

#include <chrono>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include <pgflume/asio/async_copy_writer.hpp>
#include <pgflume/asio/async_cursor_range.hpp>
#include <pgflume/asio/async_range.hpp>
#include <pgflume/asio/async_transaction.hpp>
#include <pgflume/connection.hpp>
#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/asio/row_jobs.hpp>

namespace pgflume {

/// A connection on an Asio event loop, which it never blocks. It must not outlive the loop.
///
/// Each operation means what its namesake on `connection` does, takes any completion token, and
/// completes with `(std::exception_ptr)` or `(std::exception_ptr, what the namesake returns)`. It
/// owns copies of its arguments. Callbacks run on the completion handler's executor. Terminal and
/// partial cancellation act as `cancel()`. One operation runs at a time: a second one completes
/// with `usage_error`. All but moving and destroying may be called from any thread.
class async_connection {
 public:
  using executor_type = boost::asio::any_io_executor;

  /// Closed until `async_connect`.
  explicit async_connection(const executor_type& executor)
      : state_(std::make_shared<detail::async_core>(executor)) {}
  async_connection(async_connection&&) noexcept = default;
  async_connection& operator=(async_connection&& other) noexcept {
    if (this != &other) close();
    state_ = std::move(other.state_);
    return *this;
  }
  ~async_connection() { close(); }

  executor_type get_executor() const { return core()->ready.get_executor(); }

  /// Also makes a closed connection anew.
  template <class Token>
  auto async_connect(std::string_view conninfo, const connection_options& options, Token&& token) {
    return start<detail::connect_job>(std::forward<Token>(token), std::string{conninfo}, options);
  }
  template <class Token>
  auto async_connect(std::string_view conninfo, Token&& token) {
    return async_connect(conninfo, connection_options{}, std::forward<Token>(token));
  }

  template <class Token>
  auto async_execute(const query& statement, Token&& token) {
    return start<detail::request_job>(std::forward<Token>(token), detail::purpose::execute,
                                      statement);
  }
  template <class Token>
  auto async_execute_script(const query& statements, Token&& token) {
    return start<detail::request_job>(std::forward<Token>(token), detail::purpose::script,
                                      statements);
  }
  template <class Range, class Token>
  auto async_execute_many(const query& statement, Range sets, Token&& token) {
    return start<detail::pipeline_job<Range>>(std::forward<Token>(token), statement,
                                              std::move(sets));
  }

  template <class... Ts, class Range, class Callback, class Token>
  auto async_execute_many(const query& statement, Range sets, Callback on_row, Token&& token) {
    using job =
        detail::returning_pipeline_job<Range, detail::callback_reader<Callback, Ts...>, Callback>;
    return start<job>(std::forward<Token>(token), statement, std::move(sets), std::move(on_row));
  }
  template <class Token>
  auto async_fetch_script(const query& statements, Token&& token) {
    return start<detail::results_job>(std::forward<Token>(token), detail::purpose::script,
                                      detail::with_rows(statements));
  }
  template <class Token>
  auto async_pipeline(std::vector<query> statements, Token&& token) {
    return start<detail::results_job>(std::forward<Token>(token), detail::purpose::several,
                                      detail::all_of(std::move(statements)));
  }

  template <class... Ts, class Token>
  auto async_fetch(const query& statement, Token&& token) {
    detail::require_owned<Ts...>();
    if constexpr (sizeof...(Ts) == 0) {
      return start<detail::fetch_job>(std::forward<Token>(token), statement);
    } else {
      using job = detail::collect_job<detail::all_rows<detail::owned_row_type<Ts...>>>;
      return start<job>(std::forward<Token>(token), statement);
    }
  }
  /// These two need a type with a default constructor, to go with an error.
  template <class... Ts, class Token>
  auto async_fetch_one(const query& statement, Token&& token) {
    detail::require_owned<Ts...>();
    using job = detail::collect_job<detail::only_row<detail::owned_row_type<Ts...>>>;
    return start<job>(std::forward<Token>(token), statement);
  }
  template <class T, class Token>
  auto async_fetch_value(const query& statement, Token&& token) {
    detail::require_owned<std::tuple<T>>();
    using job = detail::collect_job<detail::only_value<T>>;
    return start<job>(std::forward<Token>(token), statement);
  }

  template <class... Ts, class Token>
  auto async_fetch_optional(const query& statement, Token&& token) {
    detail::require_owned<Ts...>();
    using job = detail::collect_job<detail::optional_row<detail::owned_row_type<Ts...>>>;
    return start<job>(std::forward<Token>(token), statement);
  }
  /// The sink must live until it completes, and is written on the loop.
  template <class Token>
  auto async_fetch_into(const query& statement, byte_sink& sink, Token&& token) {
    return start<detail::field_job>(std::forward<Token>(token), statement, sink);
  }

  /// Other work on the loop gets a turn after each batch.
  template <class... Ts, class Callback, class Token>
  auto async_for_each(const query& statement, Callback on_row, Token&& token) {
    using job = detail::for_each_job<detail::callback_reader<Callback, Ts...>, Callback>;
    return start<job>(std::forward<Token>(token), statement, std::move(on_row));
  }

  /// These two complete with an `async_range`: of owned rows, and of rows that may borrow.
  template <class... Ts, class Token>
  auto async_rows(const query& statement, Token&& token) {
    detail::require_owned<Ts...>();
    return open<detail::owned_row_type<Ts...>>(statement, std::forward<Token>(token));
  }
  template <class... Ts, class Token>
  auto async_stream(const query& statement, Token&& token) {
    return open<detail::row_type<Ts...>>(statement, std::forward<Token>(token));
  }

  /// Completes with an `async_cursor_range`.
  template <class... Ts, class Token>
  auto async_cursor(const query& statement, Token&& token) {
    using typed_row = detail::row_type<Ts...>;
    using job =
        detail::open_cursor_job<async_cursor_range<typed_row>, detail::row_reader<typed_row>>;
    return start<job>(std::forward<Token>(token), statement);
  }

  /// These complete with an `async_copy_writer`.
  template <class T, class... Ts, class Token>
  auto async_copy_in(std::string_view table, const std::vector<std::string>& columns,
                     const copy_options& options, Token&& token) {
    using shape = detail::load_shape<T, Ts...>;
    return start<detail::open_load_job<async_copy_writer<T, Ts...>>>(
        std::forward<Token>(token),
        detail::load_buffer{table, shape::columns(columns), shape::types, options});
  }
  template <class T, class... Ts, class Token>
  auto async_copy_in(std::string_view table, const std::vector<std::string>& columns,
                     Token&& token) {
    return async_copy_in<T, Ts...>(table, columns, copy_options{}, std::forward<Token>(token));
  }
  template <class Token>
  auto async_copy_in(std::string_view table, const column_list& source,
                     const std::vector<std::string>& columns, const copy_options& options,
                     Token&& token) {
    return start<detail::open_load_job<async_copy_writer<>>>(
        std::forward<Token>(token), detail::load_buffer{table, columns, source, options});
  }
  template <class Token>
  auto async_copy_in(std::string_view table, const column_list& source, Token&& token) {
    return async_copy_in(table, source, {}, copy_options{}, std::forward<Token>(token));
  }

  template <class Token>
  auto async_prepare(const query& statement, Token&& token) {
    return start<detail::prepare_job>(std::forward<Token>(token), statement);
  }

  /// Completes with an `async_transaction`.
  template <class Token>
  auto async_begin(const transaction_options& options, Token&& token) {
    return start<detail::begin_job<async_transaction>>(std::forward<Token>(token), options);
  }
  template <class Token>
  auto async_begin(Token&& token) {
    return async_begin(transaction_options{}, std::forward<Token>(token));
  }

  template <class Token>
  auto async_wait_for_notification(std::chrono::milliseconds limit, Token&& token) {
    return start<detail::notification_job>(std::forward<Token>(token), limit);
  }

  /// The operation then completes with `cancelled_error`, once the server has stopped.
  void cancel() noexcept {
    if (state_) state_->cancel();
  }
  /// Cancels a running query, whose operation then completes with `connection_error`.
  void close() noexcept {
    if (state_) state_->close();
  }

  /// These are as of the end of the last operation.
  connection_state state() const noexcept {
    return state_ ? state_->state() : connection_state::closed;
  }
  bool is_open() const noexcept { return state() != connection_state::closed; }
  std::optional<std::string> reported_setting(std::string_view name) const {
    return core()->link.published_setting(name);
  }

  void on_notice(notice_handler handler) { core()->link.on_notice(std::move(handler)); }
  void on_query(query_handler handler) { core()->link.on_query(std::move(handler)); }
  void on_query_start(query_start_handler handler) {
    core()->link.on_query_start(std::move(handler));
  }

  /// @cond
  // This overload only has the compiler say that parameters go inside the query's braces.
  template <class Value, class Token>
  auto async_execute(const query& sql, const Value& /*parameter*/, Token&& token) {
    detail::refuse_loose_parameters<Value>();
    return async_execute(sql, std::forward<Token>(token));
  }
  /// @endcond

 private:
  friend detail::access;

  const std::shared_ptr<detail::async_core>& core() const {
    if (!state_) throw connection_error{"the connection is closed: it has been moved from"};
    return state_;
  }

  template <class Job, class Token, class... Arguments>
  auto start(Token&& token, Arguments&&... arguments) {
    return detail::launch(core(), std::make_unique<Job>(std::forward<Arguments>(arguments)...),
                          std::forward<Token>(token));
  }

  template <class Row, class Token>
  auto open(const query& statement, Token&& token) {
    using job = detail::open_job<async_range<Row>, detail::row_reader<Row>>;
    return start<job>(std::forward<Token>(token), statement);
  }

  std::shared_ptr<detail::async_core> state_;
};

}  // namespace pgflume
