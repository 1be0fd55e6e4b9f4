#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume {

/// The complete rows that one read brought. It borrows the read buffer: the batch and all its rows
/// are valid until the next batch is asked for.
class batch_view {
 public:
  class iterator {
   public:
    using iterator_concept = std::forward_iterator_tag;
    using iterator_category = std::input_iterator_tag;
    using value_type = row_view;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    row_view operator*() const noexcept {
      return detail::access::make<row_view>(message_, columns_, index_);
    }
    iterator& operator++() noexcept {
      message_ += detail::message_size(message_);
      ++index_;
      return *this;
    }
    iterator operator++(int) noexcept {
      const iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator& other) const noexcept { return index_ == other.index_; }

   private:
    friend batch_view;
    iterator(const char* message, const column_list* columns, std::uint64_t index) noexcept
        : message_(message), columns_(columns), index_(index) {}

    const char* message_ = nullptr;
    const column_list* columns_ = nullptr;
    std::uint64_t index_ = 0;
  };

  /// An empty batch, which has no columns to ask for.
  batch_view() = default;

  std::size_t size() const noexcept { return rows_; }
  bool empty() const noexcept { return rows_ == 0; }
  /// What the rows took on the wire.
  std::size_t size_bytes() const noexcept { return bytes_; }
  const column_list& columns() const noexcept { return *columns_; }

  iterator begin() const noexcept { return {message_, columns_, first_index_}; }
  iterator end() const noexcept { return {nullptr, columns_, first_index_ + rows_}; }

 private:
  friend detail::access;
  batch_view(std::string_view messages, std::size_t rows, const column_list* columns,
             std::uint64_t first_index) noexcept
      : message_(messages.data()),
        bytes_(messages.size()),
        rows_(rows),
        columns_(columns),
        first_index_(first_index) {}

  const char* message_ = nullptr;
  std::size_t bytes_ = 0;
  std::size_t rows_ = 0;
  const column_list* columns_ = nullptr;
  std::uint64_t first_index_ = 0;
};

}  // namespace pgflume
