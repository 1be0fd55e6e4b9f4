#pragma once

#include <cstddef>
#include <iterator>
#include <optional>
#include <utility>

#include <pgflume/batch_range.hpp>
#include <pgflume/detail/blocking_cursor.hpp>
#include <pgflume/detail/lent_view.hpp>
#include <pgflume/detail/row_reader.hpp>
#include <pgflume/detail/view_check.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

namespace detail {

template <class Range, class Row>
class row_iterator {
 public:
  using value_type = Row;
  using difference_type = std::ptrdiff_t;

  Row operator*() const { return range_->current(); }
  row_iterator& operator++() {
    range_->advance();
    return *this;
  }
  void operator++(int) { ++*this; }
  bool operator==(std::default_sentinel_t) const noexcept { return range_->exhausted(); }

 private:
  friend Range;
  explicit row_iterator(Range& range) noexcept : range_(&range) {}

  Range* range_;
};

}  // namespace detail

/// A running query, as a single-pass range of `Row`. It behaves as `batch_range` does. Whatever a
/// `Row` borrows is valid until the range advances.
template <class Row, class Batches = batch_range>
class row_range : public detail::lends_views<row_range<Row, Batches>> {
 public:
  using iterator = detail::row_iterator<row_range, Row>;

  /// Known even if there are no rows. Valid as long as the range.
  const column_list& columns() const& { return batches_.columns(); }
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }

  /// Throws `usage_error` the second time, which could only repeat a row or skip one.
  iterator begin() & {
    if (std::exchange(begun_, true)) throw usage_error{"a range of rows can be iterated only once"};
    refill();
    return iterator{*this};
  }
  iterator begin() && = delete;
  std::default_sentinel_t end() const noexcept { return {}; }

  /// As `batch_range::close()`.
  summary close() {
    position_ = batch_end_;
    lent_.end();
    return batches_.close();
  }

 private:
  friend detail::access;
  friend iterator;
  using reader = detail::row_reader<Row>;

  explicit row_range(Batches batches) : batches_(std::move(batches)), read_(batches_.columns()) {}

  [[gnu::always_inline]] Row current() { return read_(detail::lend<reader>(*position_, lent_)); }
  bool exhausted() const noexcept { return position_ == batch_end_; }
  void advance() {
    if constexpr (PGFLUME_CHECKS_VIEWS) lent_.end();
    if (exhausted() || ++position_ == batch_end_) refill();
  }
  void refill() {
    const batch_view batch = batches_.next();
    position_ = batch.begin();
    batch_end_ = batch.end();
  }

  Batches batches_;
  reader read_;
  detail::lent_copy lent_;
  batch_view::iterator position_;
  batch_view::iterator batch_end_;
  bool begun_ = false;
};

/// The rows of a cursor. The connection is free while they are looked at. Closing or destroying it
/// sends nothing, and leaves the transaction as it is.
template <class Row>
using cursor_range = row_range<Row, detail::blocking_cursor>;

namespace detail {

template <class... Ts>
using owned_row_type = std::conditional_t<sizeof...(Ts) == 0, row, row_type<Ts...>>;

template <class... Ts>
constexpr void require_owned() noexcept {
  static_assert(!row_reader<owned_row_type<Ts...>>::borrows,
                "pgflume: a view would dangle here: use an owning type, for_each or stream");
}

}  // namespace detail
}  // namespace pgflume

/// An algorithm that keeps a value while it advances, as `std::ranges::max` does, must assign to
/// it. So for a row that borrows, such an algorithm does not compile.
template <class Range, class Row>
struct std::indirectly_readable_traits<pgflume::detail::row_iterator<Range, Row>> {
  using value_type = std::conditional_t<pgflume::detail::row_reader<Row>::borrows, const Row, Row>;
};
