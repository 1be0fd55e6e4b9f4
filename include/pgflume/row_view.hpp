#pragma once

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <string_view>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/reader_fwd.hpp>
#include <pgflume/field_view.hpp>

namespace pgflume {

/// A borrowed row. From `for_each` it is valid until the callback returns; from a range, until the
/// range advances; from a `result` or a `row`, as long as that owner. `row{view}` makes a copy to
/// keep.
class row_view {
 public:
  class iterator {
   public:
    using iterator_concept = std::forward_iterator_tag;
    using iterator_category = std::input_iterator_tag;
    using value_type = field_view;
    using difference_type = std::ptrdiff_t;

    iterator() = default;
    field_view operator*() const noexcept { return {position_, column_, row_index_}; }
    iterator& operator++() noexcept {
      const std::string_view bytes = (**this).bytes();
      position_ = bytes.data() + bytes.size();
      ++column_;
      return *this;
    }
    iterator operator++(int) noexcept {
      const iterator before = *this;
      ++*this;
      return before;
    }
    bool operator==(const iterator& other) const noexcept { return column_ == other.column_; }

   private:
    friend row_view;
    iterator(const char* position, const column* column, std::uint64_t row_index) noexcept
        : position_(position), column_(column), row_index_(row_index) {}

    const char* position_ = nullptr;
    const column* column_ = nullptr;
    std::uint64_t row_index_ = 0;
  };

  std::size_t size() const noexcept { return columns_->size(); }
  const column_list& columns() const noexcept { return *columns_; }
  /// The row's position in its result, from 0.
  std::uint64_t index() const noexcept { return index_; }

  /// Iterating is the fast way through a row.
  iterator begin() const noexcept {
    return {message_ + detail::row_header_size, columns_->begin(), index_};
  }
  iterator end() const noexcept { return {nullptr, columns_->end(), index_}; }

  /// Walks to the field. Throws `usage_error` past the last one.
  field_view operator[](std::size_t position) const {
    const column* wanted = position < size() ? columns_->begin() + position : &columns()[position];
    iterator field = begin();
    while (field.column_ != wanted) ++field;
    return *field;
  }
  /// Throws `usage_error` if no column has this name, or several do.
  field_view operator[](std::string_view name) const { return (*this)[columns_->index_of(name)]; }

  /// The whole row as a tuple of `Ts`, or as the one tuple, struct or value named. Throws as
  /// `field_view::as` does, and checks the columns at each call.
  template <class T, class... Ts>
  detail::row_type<T, Ts...> as() const {
    return detail::row_reader<detail::row_type<T, Ts...>>{columns()}(*this);
  }

 private:
  friend detail::access;
  row_view(const char* message, const column_list* columns, std::uint64_t index) noexcept
      : message_(message), columns_(columns), index_(index) {}

  const char* message_;
  const column_list* columns_;
  std::uint64_t index_;
};

}  // namespace pgflume
