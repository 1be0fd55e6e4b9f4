#pragma once

#include <cstddef>
#include <exception>
#include <iterator>
#include <memory>
#include <utility>

#include <pgflume/batch_view.hpp>
#include <pgflume/detail/asio/operation.hpp>
#include <pgflume/detail/asio/range_jobs.hpp>
#include <pgflume/detail/row_reader.hpp>

namespace pgflume {

/// The rows of one read, each made into a `Row` as it is reached. It borrows, and is valid until
/// its range's next operation or its end. A value that does not fit throws `value_error` here.
template <class Row>
class row_batch_view {
 public:
  class iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    Row operator*() const { return (*read_)(*position_); }
    iterator& operator++() noexcept {
      ++position_;
      return *this;
    }
    iterator operator++(int) noexcept { return {position_++, read_}; }
    bool operator==(const iterator& other) const noexcept { return position_ == other.position_; }

   private:
    friend row_batch_view;
    iterator(batch_view::iterator position, const detail::row_reader<Row>* read) noexcept
        : position_(position), read_(read) {}

    batch_view::iterator position_;
    const detail::row_reader<Row>* read_ = nullptr;
  };

  row_batch_view() = default;

  /// False only at the end of the result.
  explicit operator bool() const noexcept { return !rows_.empty(); }
  std::size_t size() const noexcept { return rows_.size(); }
  iterator begin() const noexcept { return {rows_.begin(), read_}; }
  iterator end() const noexcept { return {rows_.end(), read_}; }
  /// The same rows, as they came.
  batch_view raw() const noexcept { return rows_; }

 private:
  friend detail::access;
  row_batch_view(batch_view rows, const detail::row_reader<Row>* read) noexcept
      : rows_(rows), read_(read) {}

  batch_view rows_;
  const detail::row_reader<Row>* read_ = nullptr;
};

/// A running query whose rows are pulled a batch at a time. Nothing is read in between, so a slow
/// consumer slows the server. It keeps its connection busy until its end. Dropped before that, it
/// leaves the query as a `batch_range` does, in the background.
template <class Row>
class async_range {
 public:
  async_range() = default;
  async_range(async_range&&) noexcept = default;
  async_range& operator=(async_range&& other) noexcept {
    const async_range replaced{std::move(*this)};
    core_ = std::move(other.core_);
    open_ = std::move(other.open_);
    read_ = std::move(other.read_);
    return *this;
  }
  ~async_range() {
    if (!open_ || open_->ended) return;
    open_->is_dropped_silently = std::uncaught_exceptions() == 0;
    open_->dropped = true;
    core_->link.wake();
    detail::clean_up_later<detail::leave_job>(*core_, open_);
  }

  /// Known even if there are no rows. Valid as long as the range.
  const column_list& columns() const& { return opened()->running->columns(); }
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }

  /// Completes with `(std::exception_ptr, row_batch_view<Row>)`. Cancelling it cancels the query.
  /// If the range is destroyed meanwhile, it completes with `cancelled_error`.
  template <class Token>
  auto async_next(Token&& token) & {
    using job = detail::next_batch_job<row_batch_view<Row>, reader>;
    return detail::launch(core_, std::make_unique<job>(opened(), read_),
                          std::forward<Token>(token));
  }

  /// As `batch_range::close()`. Completes with `(std::exception_ptr, summary)`.
  template <class Token>
  auto async_close(Token&& token) {
    return detail::launch(core_, std::make_unique<detail::leave_job>(opened()),
                          std::forward<Token>(token));
  }

 private:
  friend detail::access;
  using reader = detail::row_reader<Row>;

  async_range(std::shared_ptr<detail::async_core> core, std::shared_ptr<detail::open_exchange> open,
              std::shared_ptr<const reader> read) noexcept
      : core_(std::move(core)), open_(std::move(open)), read_(std::move(read)) {}

  const std::shared_ptr<detail::open_exchange>& opened() const {
    if (!open_) throw usage_error{"the range has been moved from, or never opened"};
    return open_;
  }

  std::shared_ptr<detail::async_core> core_;
  std::shared_ptr<detail::open_exchange> open_;
  std::shared_ptr<const reader> read_;
};

}  // namespace pgflume
