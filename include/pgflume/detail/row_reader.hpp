#pragma once

#include <array>
#include <exception>
#include <memory>
#include <type_traits>

#include <pgflume/column.hpp>
#include <pgflume/detail/callback_reader.hpp>
#include <pgflume/detail/field_reader.hpp>
#include <pgflume/detail/named_row_reader.hpp>
#include <pgflume/detail/reader_fwd.hpp>
#include <pgflume/detail/row_formats.hpp>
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
  static row_formats formats() noexcept {
    return {.each = formats_, .needs_user_types = (decoder<Ts>::needs_user_types || ...)};
  }

  explicit typed_row_reader(const column_list& columns) {
    if (columns.size() != sizeof...(Ts)) refuse_column_count(columns, sizeof...(Ts));
    [[maybe_unused]] const column* next = columns.begin();
    ((has_untyped_null_ |= !field_reader<Ts>::check(*next++)), ...);
  }

  [[gnu::always_inline]] Row operator()(row_view view) const {
    if constexpr ((holds_null<Ts> || ...)) {
      if (has_untyped_null_) [[unlikely]]
        check_fields(view);
    }
    [[maybe_unused]] row_view::iterator next = view.begin();
    if constexpr (reads_one_column<Row>) {
      return field_reader<Row>::read(*next);
    } else {
      return Row{take<Ts>(next)...};  // Braces evaluate from left to right.
    }
  }

 private:
  [[gnu::noinline]] static void check_fields(row_view view) {
    [[maybe_unused]] row_view::iterator next = view.begin();
    (field_reader<Ts>::check_field(*next++), ...);
  }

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
  bool has_untyped_null_ = false;
};

/// Makes a `Row` of each view. Built once per result, from its columns, which it checks. `formats`
/// are those to ask for; `borrows` says whether a `Row` points into the view's bytes.
///
/// This, the case of an unsupported type, has every member, so that one error is all there is.
template <class Row>
class row_reader {
 public:
  static constexpr bool borrows = false;
  static row_formats formats() noexcept { return {}; }
  explicit row_reader(const column_list& /*columns*/) noexcept {
    static_assert(typed_row<Row>,
                  "pgflume cannot read this type: specialise pgflume::codec for it, or include "
                  "<pgflume/structs.hpp> if it is a struct of columns with no base class");
  }
  Row operator()(row_view /*view*/) const { std::terminate(); }
};

template <class Row, class Types = decltype(column_types<Row>())>
using reader_of_typed =
    std::conditional_t<has_column_names<Row> && !reads_one_column<Row>,
                       named_row_reader<Row, Types>, typed_row_reader<Row, Types>>;

template <typed_row Row>
class row_reader<Row> : public reader_of_typed<Row> {
 public:
  explicit row_reader(const column_list& columns) : reader_of_typed<Row>(columns) {}
};

template <>
class row_reader<row_view> {
 public:
  static constexpr bool borrows = true;
  static row_formats formats() noexcept { return {}; }
  explicit row_reader(const column_list& /*columns*/) noexcept {}
  row_view operator()(row_view view) const noexcept { return view; }
};

template <>
class row_reader<row> {
 public:
  static constexpr bool borrows = false;
  static row_formats formats() noexcept { return {}; }
  explicit row_reader(const column_list& columns) noexcept : columns_(share(columns)) {}
  row operator()(row_view view) const { return access::make<row>(view, columns_); }

 private:
  std::shared_ptr<const column_list> columns_;
};

}  // namespace pgflume::detail
