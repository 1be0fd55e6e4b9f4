#pragma once

#include <any>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/parameters.hpp>
#include <pgflume/detail/query_state.hpp>
#include <pgflume/error.hpp>

namespace pgflume {

/// One SQL statement with its parameters and options. It owns all three and is copyable.
class query {
 public:
  /// The parameters are the values of `$1`, `$2` and so on. They are never pasted into the SQL.
  template <std::convertible_to<std::string_view> Sql, class... Parameters>
  query(const Sql& sql, const Parameters&... parameters) {  // NOLINT(*-explicit-*): SQL is a query
    if constexpr (std::is_pointer_v<Sql>) {
      if (sql == nullptr) throw usage_error{"the SQL is a null pointer"};
    }
    state_.sql = std::string_view{sql};
    (bind(parameters), ...);
  }
  template <class... Parameters>
  query(const std::nullptr_t&, const Parameters&...) = delete;

  /// Appends a copy of a value as the next parameter. Strings travel as untyped text; an empty
  /// optional and a null pointer are NULL; a vector or another range is an array. Throws
  /// `value_error`, and changes nothing, if SQL has no such value, or `type_error` if a prepared
  /// statement would misread it.
  template <class T>
  query& bind(const T& value) {
    detail::append_parameter(state_.parameters, value, detail::fixed_types(state_));
    return *this;
  }

  /// Appends a clause that numbers its own parameters from `$1`, and gives them the next numbers.
  /// Throws `usage_error`, and changes nothing, if either has a placeholder with no value yet, or
  /// is a prepared statement. The clause's options are ignored.
  PGFLUME_API query& append(const query& clause);
  template <class Parameter, class... Parameters>
  query& append(std::string_view clause, const Parameter& first, const Parameters&... others) {
    return append(query{clause, first, others...});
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

  /// A copy whose tracing events carry this value, such as the request that it serves.
  [[nodiscard]] query with_context(std::any context) const {
    query copy = *this;
    copy.state_.context = std::move(context);
    return copy;
  }

 private:
  friend detail::access;
  detail::query_state state_;
};

}  // namespace pgflume
