#pragma once

#include <array>
#include <cstddef>
#include <utility>

#include <pgflume/detail/field_reader.hpp>
#include <pgflume/detail/record.hpp>
#include <pgflume/detail/row_formats.hpp>
#include <pgflume/row_view.hpp>

namespace pgflume::detail {

template <class Row, class Types>
class named_row_reader;

/// Reads a struct that has `column_names`. It finds the columns once, and walks each row once.
template <class Row, class... Ts>
class named_row_reader<Row, type_list<Ts...>> {
  static constexpr std::size_t size = sizeof...(Ts);

 public:
  static constexpr bool borrows = (decoder<Ts>::borrows || ...);

  /// Formats go by position, so one that suits all members saves asking for the columns first.
  static row_formats formats() noexcept {
    static constexpr std::array each{decoder<Ts>::format...};
    static constexpr std::array binary{wire_format::binary};
    row_formats wanted{.needs_user_types = (decoder<Ts>::needs_user_types || ...)};
    if constexpr ((decoder<Ts>::has_binary && ...)) {
      wanted.each = binary;
    } else if constexpr (!(decoder<Ts>::has_exact_text && ...)) {
      wanted.each = each;
      wanted.names = member_names<Row>;
    }
    return wanted;
  }

  explicit named_row_reader(const column_list& columns) {
    std::size_t member = 0;
    (find_column<Ts>(columns, member++), ...);
  }

  Row operator()(row_view view) const {
    std::array<row_view::iterator, size> fields;
    row_view::iterator next = view.begin();
    std::size_t reached = 0;
    for (const place& wanted : places_) {
      for (; reached < wanted.column; ++reached) ++next;
      fields[wanted.member] = next;
    }
    const row_view::iterator* field = fields.data();
    return Row{read<Ts>(**field++)...};  // Braces evaluate from left to right.
  }

 private:
  struct place {
    std::size_t column = 0;
    std::size_t member = 0;
  };

  template <class T>
  void find_column(const column_list& columns, std::size_t member) {
    const place found{column_for_member(columns, member_names<Row>[member]), member};
    has_untyped_null_ |= !field_reader<T>::check(columns[found.column]);
    std::size_t at = member;
    for (; at > 0 && places_[at - 1].column > found.column; --at) places_[at] = places_[at - 1];
    places_[at] = found;
  }

  template <class T>
  T read(field_view field) const {
    return has_untyped_null_ ? field_reader<T>::checked(field) : field_reader<T>::read(field);
  }

  /// In the order of the columns.
  std::array<place, size> places_{};
  bool has_untyped_null_ = false;
};

}  // namespace pgflume::detail
