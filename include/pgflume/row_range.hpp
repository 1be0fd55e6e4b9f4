#pragma once

#include <cstddef>
#include <iterator>
#include <utility>

#include <pgflume/batch_range.hpp>
#include <pgflume/detail/row_reader.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

/// A running query, as a single-pass range of `Row`. It behaves as `batch_range` does. Whatever a
/// `Row` borrows is valid until the range advances.
template <class Row>
class row_range {
 public:
  class iterator {
   public:
    using value_type = Row;
    using difference_type = std::ptrdiff_t;

    Row operator*() const { return range_->read_(*range_->position_); }
    iterator& operator++() {
      range_->advance();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const noexcept { return range_->exhausted(); }

   private:
    friend row_range;
    explicit iterator(row_range& range) noexcept : range_(&range) {}

    row_range* range_;
  };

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
    return batches_.close();
  }

 private:
  friend detail::access;
  explicit row_range(batch_range batches)
      : batches_(std::move(batches)), read_(batches_.columns()) {}

  bool exhausted() const noexcept { return position_ == batch_end_; }
  void advance() {
    if (exhausted() || ++position_ == batch_end_) refill();
  }
  void refill() {
    const batch_view batch = batches_.next();
    position_ = batch.begin();
    batch_end_ = batch.end();
  }

  batch_range batches_;
  detail::row_reader<Row> read_;
  batch_view::iterator position_;
  batch_view::iterator batch_end_;
  bool begun_ = false;
};

namespace detail {

template <class... Ts>
using owned_row_type = std::conditional_t<sizeof...(Ts) == 0, row, row_type<Ts...>>;

template <class... Ts>
constexpr void require_owned() noexcept {
  static_assert(!row_reader<owned_row_type<Ts...>>::borrows,
                "pgflume: a view would dangle here: use an owning type, for_each or stream");
}

template <class Row>
Row only_row(row_range<Row> rows) {
  auto position = rows.begin();
  if (position == rows.end()) throw_row_count(0);
  Row only = *position;
  if (++position != rows.end()) throw_row_count(2);
  return only;
}

}  // namespace detail
}  // namespace pgflume
