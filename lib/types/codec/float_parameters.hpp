#pragma once

#include <cstddef>
#include <span>

#include <pgflume/detail/oids.hpp>
#include <pgflume/detail/query_state.hpp>

// The server's cast of a float to `numeric` keeps 15 digits of a double and 6 of a real.
namespace pgflume::codecs {

inline bool holds_floats(oid type) noexcept {
  namespace oids = detail::oids;
  return type == oids::float4 || type == oids::float8 || type == oids::array_of(oids::float4) ||
         type == oids::array_of(oids::float8);
}

/// For floats that may be meant for a column of any number type. Throws `value_error` for one that
/// a `numeric` would change on its way into a float column: a negative zero, or any `float`.
void require_numeric_keeps(const detail::parameter_list& parameters,
                           std::span<const std::size_t> positions);

/// Makes those at these positions `numeric`s, of the shortest digits that read back as the floats.
void send_as_numeric(detail::parameter_list& parameters, std::span<const std::size_t> positions);

}  // namespace pgflume::codecs
