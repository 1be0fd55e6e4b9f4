#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <string_view>

#include "format/spelling/column_respeller.hpp"

// How the rarer types are read.
namespace pgflume::format {

/// As a column's `look`, but of text that has not been trimmed.
using value_rule =
    std::function<verdict(std::string_view text, std::uint64_t line, std::string& result)>;

/// Empty for a type that the server never misreads.
value_rule rule_for(const std::string& column, oid type, file_spelling& file);

value_rule money_rule(const std::string& column, file_spelling& file);

enum class container { array, range };
/// Applies `inner` to each element of an array, or to each bound of a range or a multirange.
value_rule rule_within(container kind, value_rule inner);

}  // namespace pgflume::format
