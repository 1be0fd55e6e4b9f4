#pragma once

#include <memory>
#include <utility>

#include <pgflume/asio/async_range.hpp>
#include <pgflume/detail/asio/cursor_jobs.hpp>

namespace pgflume {

/// The rows of a cursor, pulled a batch at a time. The connection is free between its operations.
/// Destroying it sends nothing, and leaves the transaction as it is.
template <class Row>
class async_cursor_range {
 public:
  async_cursor_range() = default;
  async_cursor_range(async_cursor_range&&) noexcept = default;
  async_cursor_range& operator=(async_cursor_range&&) noexcept = default;
  ~async_cursor_range() = default;

  /// Known even if there are no rows. Valid as long as the range.
  const column_list& columns() const& { return opened()->state.columns(); }
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }

  /// Completes with `(std::exception_ptr, row_batch_view<Row>)`. The batch stays valid through
  /// other operations of the connection.
  template <class Token>
  auto async_next(Token&& token) & {
    using job = detail::cursor_batch_job<row_batch_view<Row>, reader>;
    return detail::launch(core_, std::make_unique<job>(opened()), std::forward<Token>(token));
  }

 private:
  friend detail::access;
  using reader = detail::row_reader<Row>;

  async_cursor_range(std::shared_ptr<detail::async_core> core,
                     std::shared_ptr<detail::open_cursor<reader>> open) noexcept
      : core_(std::move(core)), open_(std::move(open)) {}

  const std::shared_ptr<detail::open_cursor<reader>>& opened() const {
    if (!open_) throw usage_error{"the range has been moved from, or never opened"};
    return open_;
  }

  std::shared_ptr<detail::async_core> core_;
  std::shared_ptr<detail::open_cursor<reader>> open_;
};

}  // namespace pgflume
