#pragma once

namespace pgflume::detail {

/// For the overloads that only explain that a call takes one query, and no values beside it.
template <class Value>
constexpr void refuse_loose_parameters() noexcept {
  static_assert(sizeof(Value*) == 0,
                "pgflume takes the SQL and its parameters as one query: put them in braces, as in "
                "execute({sql, 7})");
}

}  // namespace pgflume::detail
