#pragma once

#include <cstddef>
#include <span>
#include <vector>

#include <pgflume/detail/query_state.hpp>

// The server's cast of a float to `numeric` keeps 15 digits of a double and 6 of a real.
namespace pgflume::codecs {

enum class which_floats { all, those_a_cast_rounds };

/// The positions of the parameters that are binary floats, or arrays of them.
std::vector<std::size_t> find_floats(const detail::parameter_list& parameters, which_floats wanted);

/// Makes those at these positions `numeric`s, of the shortest digits that read back as the floats.
void send_as_numeric(detail::parameter_list& parameters, std::span<const std::size_t> positions);

}  // namespace pgflume::codecs
