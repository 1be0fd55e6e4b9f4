#pragma once

#include <string_view>

// Each of these is a `renderer`. `renderer_for` knows under which settings it is right.
namespace pgflume::format {

char* render_float4(std::string_view binary, char* out) noexcept;
char* render_float8(std::string_view binary, char* out) noexcept;

char* render_date(std::string_view binary, char* out) noexcept;
char* render_time(std::string_view binary, char* out) noexcept;
char* render_timetz(std::string_view binary, char* out) noexcept;
char* render_timestamp(std::string_view binary, char* out) noexcept;
char* render_utc_timestamp(std::string_view binary, char* out) noexcept;

/// For inet and cidr, and for macaddr and macaddr8.
char* render_address(std::string_view binary, char* out) noexcept;
char* render_mac_address(std::string_view binary, char* out) noexcept;

/// Before PostgreSQL 17, the bytes that now mean infinity were ordinary values.
char* render_finite_interval(std::string_view binary, char* out) noexcept;
char* render_interval(std::string_view binary, char* out) noexcept;

}  // namespace pgflume::format
