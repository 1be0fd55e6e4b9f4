#pragma once

#include "types/type_forms.hpp"

// The converters that have a file of their own, beside their family's.
namespace pgflume::types {

char* convert_interval(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_inet(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_cidr(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_macaddr(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_macaddr8(std::string_view text, const conversion_rules& rules, char* out) noexcept;

}  // namespace pgflume::types
