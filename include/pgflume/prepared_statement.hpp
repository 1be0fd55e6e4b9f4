#pragma once

#include <utility>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/query.hpp>

namespace pgflume {

/// A statement that the server has parsed once and keeps, for the connection that prepared it.
/// Copies share it. After the last copy and its last query are gone, the connection's next request
/// frees it on the server.
class PGFLUME_API prepared_statement {
 public:
  /// The empty statement, which does nothing.
  prepared_statement() : state_("") {}

  /// A query that runs the statement with these values, for any call that takes a query.
  template <class... Parameters>
  query operator()(const Parameters&... parameters) const {
    query run = state_;
    (run.bind(parameters), ...);
    return run;
  }

  /// Empty if the statement returns no result. Valid as long as the statement.
  const column_list& columns() const& noexcept;
  /// A temporary gives a copy.
  column_list columns() const&& { return columns(); }

 private:
  friend detail::access;
  explicit prepared_statement(query unbound) noexcept : state_(std::move(unbound)) {}

  query state_;
};

}  // namespace pgflume
