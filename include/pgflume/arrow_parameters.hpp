#pragma once

// Arrow's rows as a statement's parameters. This needs no Arrow library.

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/arrow.hpp>

namespace pgflume {
namespace detail {
class arrow_parameter_rows;
}

/// Sets of parameters: each row of a stream is one, and its columns are `$1`, `$2` and so on. A
/// value has the SQL type that a new table would give it, but strings, structs and lists of strings
/// are untyped text. One that its type cannot hold exactly throws `value_error`.
class PGFLUME_API arrow_parameters {
 public:
  /// Takes the stream over, and releases it, also if it throws.
  explicit arrow_parameters(ArrowArrayStream& sets);
  arrow_parameters(arrow_parameters&&) noexcept;
  arrow_parameters& operator=(arrow_parameters&&) noexcept;
  ~arrow_parameters();

  /// The statement with the first set, or with NULLs if there is none, to describe it.
  query bound_to_first(query statement) const;
  /// The only set as text. Throws `usage_error` for none or several.
  std::vector<std::optional<std::string>> only_set_as_text() const;

 private:
  friend detail::access;
  std::unique_ptr<detail::arrow_parameter_rows> state_;
};

/// Runs the statement once for each set, as `connection::execute_many` does.
PGFLUME_API summary execute_arrow(connection& db, const query& statement, arrow_parameters sets);

/// The rows of all those runs, in order. It is otherwise as the `arrow_stream` of one query.
[[nodiscard]] PGFLUME_API ArrowArrayStream arrow_stream(connection& db, const query& statement,
                                                        arrow_parameters sets,
                                                        const arrow_options& options = {});

}  // namespace pgflume
