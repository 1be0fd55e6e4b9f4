#pragma once

#include <cstddef>
#include <iterator>
#include <memory>

#include <pgflume/batch_view.hpp>
#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/lent_view.hpp>
#include <pgflume/summary.hpp>

namespace pgflume {
namespace detail {
class blocking_exchange;
}

/// A running query, as a single-pass range of batches. The connection is busy until the range ends,
/// is closed or is destroyed. Advancing throws the query's error after the rows that preceded it.
/// For one thread at a time.
class PGFLUME_API batch_range : public detail::lends_views<batch_range> {
 public:
  class iterator {
   public:
    using value_type = batch_view;
    using difference_type = std::ptrdiff_t;

    batch_view operator*() const noexcept { return batch_; }
    iterator& operator++() {
      batch_ = range_->next();
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t) const noexcept { return batch_.empty(); }

   private:
    friend batch_range;
    explicit iterator(batch_range& range) : range_(&range), batch_(range.next()) {}

    batch_range* range_;
    batch_view batch_;
  };

  batch_range(batch_range&& other) noexcept;
  batch_range& operator=(batch_range&& other) noexcept;
  /// Before the last row and outside a transaction, this undoes the statement, and if that had
  /// written, the connection's next call throws `rolled_back_error`. Inside a transaction it leaves
  /// the rest to that call, which reads it, or cancels it if the call is a rollback.
  ~batch_range();

  /// Known even if there are no rows. Valid as long as the range.
  const column_list& columns() const&;
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }

  /// Waits for the next batch, which is empty only at the end.
  batch_view next();
  /// Throws `usage_error` the second time, which would skip a batch.
  iterator begin() &;
  iterator begin() && = delete;
  std::default_sentinel_t end() const noexcept { return {}; }

  /// Ends the query and says how it went, or throws its error. Before the last row this undoes
  /// it, except inside a transaction, where it reads and drops the rest.
  summary close();

 private:
  friend detail::access;
  explicit batch_range(std::unique_ptr<detail::blocking_exchange> query) noexcept;
  detail::blocking_exchange& running() const;

  std::unique_ptr<detail::blocking_exchange> state_;
  bool iterated_ = false;
};

}  // namespace pgflume

/// As for a `row_range` of views.
template <>
struct std::indirectly_readable_traits<pgflume::batch_range::iterator> {
  using value_type = const pgflume::batch_view;
};
