#pragma once

#include <concepts>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/batch_range.hpp>
#include <pgflume/connection_options.hpp>
#include <pgflume/connection_state.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/query.hpp>
#include <pgflume/result.hpp>
#include <pgflume/row.hpp>
#include <pgflume/row_range.hpp>
#include <pgflume/summary.hpp>

namespace pgflume {
namespace detail {
class engine;
}

/// A blocking connection. It runs one query at a time, on one thread at a time; only `cancel()` may
/// be called from another. However a query ends, the connection is then ready or closed, and
/// `state()` says which.
class PGFLUME_API connection {
 public:
  /// Takes any libpq conninfo, URI or database name; "" uses the PG* variables. Throws
  /// `connect_error`.
  explicit connection(std::string_view conninfo, const connection_options& options = {});
  /// Running ranges go with the connection. The moved-from one is closed.
  connection(connection&& other) noexcept;
  connection& operator=(connection&& other) noexcept;
  ~connection();

  /// Runs a statement to its end and drops any rows.
  summary execute(const query& statement);

  /// The whole result, in memory.
  result fetch(const query& statement);

  /// One owned row at a time.
  row_range<row> rows(const query& statement) {
    return detail::access::make<row_range<row>>(batches(statement));
  }

  /// Calls `on_row` with a view of each row. If it throws, the query is left as by
  /// `batch_range::close()` and the exception passes on.
  template <std::invocable<row_view> Callback>
  summary for_each(const query& statement, Callback&& on_row) {
    batch_range running = batches(statement);
    for (const batch_view batch : running) {
      for (const row_view view : batch) on_row(view);
    }
    return running.close();
  }

  /// A view of one row at a time, as a range that can be left early.
  row_range<row_view> stream(const query& statement) {
    return detail::access::make<row_range<row_view>>(batches(statement));
  }

  /// Views of all the rows that each read brings.
  batch_range batches(const query& statement);

  /// The columns that a statement would return, without running it. Nothing for a statement that
  /// returns no result, such as an INSERT without RETURNING.
  std::optional<column_list> describe(const query& statement);

  /// Stops the running query, if there is one: its caller gets a `cancelled_error` after the
  /// current batch. Never hits a later query. Returns at once, on any thread, but not in a signal
  /// handler.
  void cancel() noexcept;

  /// Cancels a running query and disconnects. An open transaction is rolled back.
  void close() noexcept;

  /// As of the last exchange with the server.
  connection_state state() const noexcept;
  bool is_open() const noexcept { return state() != connection_state::closed; }

  /// The value of a setting that the server reports, such as "client_encoding", "TimeZone" or
  /// "server_version". Nothing for any other.
  std::optional<std::string> reported_setting(std::string_view name) const;

  /// Without a handler, notices are dropped.
  void on_notice(notice_handler handler);

 private:
  friend detail::access;
  const std::shared_ptr<detail::engine>& engine() const;

  std::shared_ptr<detail::engine> state_;
};

}  // namespace pgflume
