#pragma once

#include <array>
#include <exception>
#include <memory>
#include <span>

#include <pgflume/column.hpp>
#include <pgflume/detail/callback_reader.hpp>
#include <pgflume/detail/field_reader.hpp>
#include <pgflume/detail/reader_fwd.hpp>
#include <pgflume/detail/row_shape.hpp>
#include <pgflume/row.hpp>
#include <pgflume/row_view.hpp>
#include <pgflume/types.hpp>

namespace pgflume::detail {

template <class Row, class Types>
class typed_row_reader;

template <class Row, class... Ts>
class typed_row_reader<Row, type_list<Ts...>> {
 public:
  static constexpr bool borrows = (decoder<Ts>::borrows || ...);
  static std::span<const wire_format> formats() noexcept { return formats_; }

  explicit typed_row_reader(const column_list& columns) {
    if (columns.size() != sizeof...(Ts)) refuse_column_count(columns, sizeof...(Ts));
    [[maybe_unused]] const column* next = columns.begin();
    (field_reader<Ts>::check(*next++), ...);
  }

  [[gnu::always_inline]] Row operator()(row_view view) const {
    [[maybe_unused]] row_view::iterator next = view.begin();
    if constexpr (readable<Row>) {
      return field_reader<Row>::read(*next);
    } else {
      return Row{take<Ts>(next)...};  // Braces evaluate from left to right.
    }
  }

 private:
  // With a step in each branch, the usual one is a plain addition of the length.
  template <class T>
  [[gnu::always_inline]] static T take(row_view::iterator& next) {
    const field_view field = *next;
    if (field.is_null()) {
      ++next;
      return field_reader<T>::read_null(field);
    }
    ++next;
    return field_reader<T>::read_value(field);
  }

  static constexpr std::array<wire_format, sizeof...(Ts)> formats_{decoder<Ts>::format...};
};

/// Makes a `Row` of each view. Built once per result, from its columns, which it checks. `formats`
/// are those to ask for; `borrows` says whether a `Row` points into the view's bytes.
///
/// This, the case of an unsupported type, has every member, so that one error is all there is.
template <class Row>
class row_reader {
 public:
  static constexpr bool borrows = false;
  static std::span<const wire_format> formats() noexcept { return {}; }
  explicit row_reader(const column_list& /*columns*/) noexcept {
    static_assert(typed_row<Row>,
                  "pgflume cannot read this type: specialise pgflume::codec for it, or include "
                  "<pgflume/structs.hpp> if it is a struct of columns with no base class");
  }
  Row operator()(row_view /*view*/) const { std::terminate(); }
};

template <typed_row Row>
class row_reader<Row> : public typed_row_reader<Row, decltype(column_types<Row>())> {
 public:
  explicit row_reader(const column_list& columns) : row_reader::typed_row_reader(columns) {}
};

template <>
class row_reader<row_view> {
 public:
  static constexpr bool borrows = true;
  static std::span<const wire_format> formats() noexcept { return {}; }
  explicit row_reader(const column_list& /*columns*/) noexcept {}
  row_view operator()(row_view view) const noexcept { return view; }
};

template <>
class row_reader<row> {
 public:
  static constexpr bool borrows = false;
  static std::span<const wire_format> formats() noexcept { return {}; }
  explicit row_reader(const column_list& columns) noexcept : columns_(share(columns)) {}
  row operator()(row_view view) const { return access::make<row>(view, columns_); }

 private:
  std::shared_ptr<const column_list> columns_;
};

}  // namespace pgflume::detail
