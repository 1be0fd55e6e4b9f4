#pragma once

#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/query_state.hpp>

namespace pgflume {

/// One SQL statement with its parameters and options. It owns all three and is copyable.
class query {
 public:
  /// The parameters are the values of `$1`, `$2` and so on. They are never pasted into the SQL.
  template <std::convertible_to<std::string_view> Sql, class... Parameters>
  query(const Sql& sql, const Parameters&... parameters) {  // NOLINT(*-explicit-*): SQL is a query
    state_.sql = std::string_view{sql};
    (bind(parameters), ...);
  }

  /// Appends a parameter, as untyped text.
  query& bind(std::string_view text) {
    state_.parameters.add(0, wire_format::text, text);
    return *this;
  }

  const std::string& sql() const noexcept { return state_.sql; }

  /// A copy that is cancelled, with a `timeout_error`, if it has not ended this long after its
  /// start. Time spent in callbacks counts.
  [[nodiscard]] query with_timeout(std::chrono::milliseconds limit) const {
    query copy = *this;
    copy.state_.timeout = limit;
    return copy;
  }

  /// A copy that asks for these formats: one for all columns, or one for each.
  [[nodiscard]] query with_result_formats(std::vector<wire_format> formats) const {
    query copy = *this;
    copy.state_.result_formats = std::move(formats);
    return copy;
  }

 private:
  friend detail::access;
  detail::query_state state_;
};

}  // namespace pgflume
