#pragma once

// An algorithm that keeps a value while it advances, as `std::ranges::max` does, must assign to the
// range's value type. A stream of views makes that type const, so such an algorithm does not
// compile. The standard's adaptors drop the const, and this file puts it back after each `|`.

#include <iterator>
#include <ranges>
#include <type_traits>
#include <utility>

#include <pgflume/batch_view.hpp>
#include <pgflume/detail/row_reader.hpp>

namespace pgflume::detail {

template <class T>
concept points_into_batch =
    std::is_same_v<T, batch_view> || std::is_same_v<T, field_view> || row_reader<T>::borrows;

/// What a program's own function returns may point anywhere, so nothing is known of it.
template <class View>
inline constexpr bool is_transformed = [] {
  if constexpr (requires { std::declval<View>().base(); }) {
    return is_transformed<std::remove_cvref_t<decltype(std::declval<View>().base())>>;
  } else {
    return false;
  }
}();
template <class Base, class Function>
inline constexpr bool is_transformed<std::ranges::transform_view<Base, Function>> = true;

/// A common range is left alone, since its two ends must keep one type.
template <class View>
concept view_of_stream_views =
    std::ranges::view<View> && std::ranges::input_range<View> && !std::ranges::common_range<View> &&
    !is_transformed<View> && points_into_batch<std::remove_cv_t<std::ranges::range_value_t<View>>>;

/// Only the standard's adaptors compose with `views::all`. Others have a `|` of their own.
template <class Adaptor>
concept standard_adaptor = requires(Adaptor&& adaptor) {
  std::forward<Adaptor>(adaptor) | std::views::all;
};

template <class Iterator>
class lent_iterator {
 public:
  using difference_type = std::iter_difference_t<Iterator>;

  explicit lent_iterator(Iterator position) : position_(std::move(position)) {}
  decltype(auto) operator*() const { return *position_; }
  lent_iterator& operator++() {
    ++position_;
    return *this;
  }
  void operator++(int) { ++position_; }
  template <std::sentinel_for<Iterator> Sentinel>
  bool operator==(const Sentinel& end) const {
    return position_ == end;
  }

 private:
  Iterator position_;
};

template <class View>
class lent_view;

template <class Result>
auto guard_views(Result result) {
  if constexpr (view_of_stream_views<Result>) {
    return lent_view<Result>{std::move(result)};
  } else {
    return result;
  }
}

/// The base of a range whose elements may be valid only until it advances.
template <class Range>
class lends_views {
  template <standard_adaptor Adaptor>
  friend auto operator|(Range& range, Adaptor&& adaptor) {
    return guard_views(std::forward<Adaptor>(adaptor)(range));
  }
  template <standard_adaptor Adaptor>
  friend auto operator|(Range&& range, Adaptor&& adaptor) {
    return guard_views(std::forward<Adaptor>(adaptor)(std::move(range)));
  }
};

template <class View>
class lent_view : public View, public lends_views<lent_view<View>> {
 public:
  explicit lent_view(View view) : View(std::move(view)) {}

  auto begin() { return lent_iterator<std::ranges::iterator_t<View>>{View::begin()}; }
  auto begin() const requires std::ranges::range<const View> {
    return lent_iterator<std::ranges::iterator_t<const View>>{View::begin()};
  }
};

}  // namespace pgflume::detail

template <class Iterator>
struct std::indirectly_readable_traits<pgflume::detail::lent_iterator<Iterator>> {
  using value_type = const std::iter_value_t<Iterator>;
};

template <class View>
inline constexpr bool std::ranges::enable_borrowed_range<pgflume::detail::lent_view<View>> =
    std::ranges::enable_borrowed_range<View>;
