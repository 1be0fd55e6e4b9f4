#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/reader_fwd.hpp>
#include <pgflume/field_view.hpp>
#include <pgflume/row_view.hpp>

// Views into an owner that dies with its expression. They cannot be copied, and once they have a
// name none of their members can be called, so that using one too late does not compile.
namespace pgflume::detail {

class temporary_field {
 public:
  explicit temporary_field(field_view field) noexcept : field_(field) {}
  temporary_field(const temporary_field&) = delete;
  temporary_field& operator=(const temporary_field&) = delete;

  bool is_null() && noexcept { return field_.is_null(); }
  /// Valid only within the expression.
  std::string_view bytes() && noexcept { return field_.bytes(); }
  pgflume::column column() && { return field_.column(); }

  template <class T>
  T as() && {
    static_assert(!field_reader<T>::borrows,
                  "this view would dangle: keep the result or the row in a variable");
    return field_.as<T>();
  }

 private:
  field_view field_;
};

class temporary_row {
 public:
  explicit temporary_row(row_view view) noexcept : state_(view) {}
  temporary_row(const temporary_row&) = delete;
  temporary_row& operator=(const temporary_row&) = delete;

  std::size_t size() && noexcept { return state_.size(); }
  column_list columns() && { return state_.columns(); }
  std::uint64_t index() && noexcept { return state_.index(); }
  temporary_field operator[](std::size_t position) && { return temporary_field{state_[position]}; }
  temporary_field operator[](std::string_view name) && { return temporary_field{state_[name]}; }

  template <class T, class... Ts>
  row_type<T, Ts...> as() && {
    static_assert(!row_reader<row_type<T, Ts...>>::borrows,
                  "this view would dangle: keep the result or the row in a variable");
    return state_.as<T, Ts...>();
  }

 private:
  friend access;
  row_view state_;
};

}  // namespace pgflume::detail
