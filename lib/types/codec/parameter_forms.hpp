// Turns binary parameters into text: for a log, and so that a float keeps its digits.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <pgflume/detail/oids.hpp>
#include <pgflume/detail/query_state.hpp>

namespace pgflume::codecs {

/// For a log: each value as SQL text, or nothing for NULL. A large one is only described.
std::vector<std::optional<std::string>> as_text(const detail::parameter_list& parameters);

inline bool holds_floats(oid type) noexcept {
  namespace oids = detail::oids;
  return type == oids::float4 || type == oids::float8 || type == oids::array_of(oids::float4) ||
         type == oids::array_of(oids::float8);
}

/// How a float travels. All but the first give the shortest digits that read back as the float,
/// since the server's cast to `numeric` keeps 15 digits of a double and 6 of a real.
enum class float_form {
  binary,
  numeric,
  /// The same, for a column that may be of any number type.
  numeric_for_any_number,
  untyped,
};

/// Takes one form for each parameter. Throws `value_error` for what a `numeric` would change on its
/// way into a float column: a negative zero, or any `float`.
void reform_floats(detail::parameter_list& parameters, std::span<const float_form> forms);

}  // namespace pgflume::codecs
