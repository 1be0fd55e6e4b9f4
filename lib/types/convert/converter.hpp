#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include <pgflume/detail/layout.hpp>

#include "format/copy_encoder.hpp"

namespace pgflume::format {

/// What a converter must know of its column and the session.
struct conversion_rules {
  std::int32_t modifier = -1;
  bool zone_is_utc = false;
  bool has_infinite_numerics = false;
  /// The file's text and the database's are both UTF-8.
  bool is_utf8 = false;
  bool is_recoded = false;
};

/// A converter may touch as many bytes of its output as its text has, and this many more.
inline constexpr std::size_t conversion_room = 32;

/// Writes the binary form of a value, and returns its end. Returns null unless the type's receive
/// function provably makes of those bytes what its input function makes of the text. Both round and
/// pad to the type modifier, so a converter does neither.
using converter = char* (*)(std::string_view text, const conversion_rules& rules,
                            char* out) noexcept;

struct column_conversion {
  /// Null if no spelling is converted.
  converter convert = nullptr;
  conversion_rules rules{};
};

column_conversion conversion_for(const table_column& column, std::string_view encoding,
                                 const input_settings& settings);

// Each of these is a `converter`.

char* convert_int2(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_int4(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_int8(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_oid(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_float4(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_float8(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_numeric(std::string_view text, const conversion_rules& rules, char* out) noexcept;

char* convert_date(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_time(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_timetz(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_timestamp(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_timestamptz(std::string_view text, const conversion_rules& rules, char* out) noexcept;

template <std::integral T>
char* put_big_endian(T value, char* out) noexcept {
  detail::store_big_endian(out, value);
  return out + sizeof value;
}

}  // namespace pgflume::format
