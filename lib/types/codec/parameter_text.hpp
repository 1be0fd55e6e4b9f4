#pragma once

#include <optional>
#include <string>
#include <vector>

#include <pgflume/detail/query_state.hpp>

namespace pgflume::codecs {

/// For a log: each value as SQL text, or nothing for NULL. A large one is only described.
std::vector<std::optional<std::string>> as_text(const detail::parameter_list& parameters);

}  // namespace pgflume::codecs
