#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/reader_fwd.hpp>

namespace pgflume {

/// One value of a row. It borrows, and is valid as long as the row that it came from.
class field_view {
 public:
  bool is_null() const noexcept { return length_ < 0; }

  /// The value as it came, in `column().format()`. Empty for NULL, and not NUL-terminated.
  std::string_view bytes() const noexcept {
    // A branch, since the next field's place would have to wait for a conditional move.
    if (is_null()) [[unlikely]] {
      return {data_, data_};
    }
    return {data_, static_cast<std::size_t>(length_)};
  }

  const pgflume::column& column() const noexcept { return *column_; }

  /// The value as a `T`. Throws `type_error` if the column does not suit, and `value_error` if the
  /// value does not fit. Needs <pgflume/pgflume.hpp>.
  template <class T>
  T as() const {
    return detail::field_reader<T>::checked(*this);
  }

 private:
  friend detail::access;
  friend class row_view;
  template <class T>
  friend class detail::field_reader;
  field_view(const char* length_word, const pgflume::column* column,
             std::uint64_t row_index) noexcept
      : data_(length_word + sizeof(std::int32_t)),
        column_(column),
        row_index_(row_index),
        length_(detail::load_big_endian<std::int32_t>(length_word)) {}

  const char* data_;
  const pgflume::column* column_;
  std::uint64_t row_index_;
  std::int32_t length_;
};

}  // namespace pgflume
