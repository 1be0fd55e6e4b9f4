#pragma once

#include <optional>
#include <utility>
#include <vector>

namespace pgflume {

/// An SQL range of `T`, such as `int4range` for `int`. `range<int>{1, 5}` is `[1,5)`. It does no
/// arithmetic: the server checks the bounds' order, and makes `[1,4]` into `[1,5)`.
template <class T>
struct range {
  /// The empty range.
  range() = default;
  /// A missing bound is no limit on that side.
  range(std::optional<T> from, std::optional<T> to, bool includes_from = true,
        bool includes_to = false)
      : lower(std::move(from)),
        upper(std::move(to)),
        includes_lower(includes_from && lower),
        includes_upper(includes_to && upper),
        is_empty(false) {}

  /// Member by member.
  bool operator==(const range&) const = default;

  std::optional<T> lower;
  std::optional<T> upper;
  bool includes_lower = false;
  bool includes_upper = false;
  /// An empty range has no bounds.
  bool is_empty = true;
};

template <class T, class... Brackets>
range(T, T, Brackets...) -> range<T>;

/// An SQL multirange. The server sorts its ranges and joins those that touch.
template <class T>
struct multirange {
  multirange() = default;
  multirange(std::initializer_list<range<T>> parts) : ranges(parts) {}
  explicit multirange(std::vector<range<T>> parts) noexcept : ranges(std::move(parts)) {}

  bool operator==(const multirange&) const = default;

  std::vector<range<T>> ranges;
};

}  // namespace pgflume
