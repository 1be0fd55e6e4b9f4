#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string>
#include <string_view>

#include <pgflume/detail/layout.hpp>
#include <pgflume/interval.hpp>

// What a file of `families/` tells of its types.
namespace pgflume::types {

class string_tail;
class zone_offsets;

/// The session's settings that shape the text of values, as `current_setting()` gives them.
struct session_settings {
  std::string date_style;
  std::string time_zone;
  std::string interval_style;
  std::string bytea_output;
  int extra_float_digits = 0;
  int server_version = 0;  ///< As `server_version_num`.
  std::string client_encoding;
  std::string lc_monetary{};
  std::string timezone_abbreviations{};
  /// The `search_path` has a schema other than `public`, whose names then print without it.
  bool hides_schemas = false;

  bool has_iso_dates() const noexcept { return date_style.starts_with("ISO"); }
  bool operator==(const session_settings&) const = default;
};

/// A renderer may touch this many bytes of its output.
inline constexpr std::size_t render_room = 128;

/// Writes the server's text of one binary value, and returns its end. The text is ASCII, and holds
/// no control byte, backslash or quote. Returns null for bytes that are no value of the type. The
/// input is followed by `detail::row_padding` readable bytes.
using renderer = char* (*)(std::string_view binary, char* out) noexcept;

/// What a converter must know of its column and the session.
struct conversion_rules {
  std::int32_t modifier = -1;
  bool zone_is_utc = false;
  /// The file's text and the database's are both UTF-8.
  bool is_utf8 = false;
  bool is_recoded = false;
  /// In an array, NULL without quotes is no string.
  bool has_array_nulls = true;
  /// Of a zone other than UTC, if they were looked up.
  const zone_offsets* zone = nullptr;
  /// `money` is written as in the C locale.
  bool has_plain_money = false;
};

/// A converter may touch as many bytes of its output as its text has, and this many more.
inline constexpr std::size_t conversion_room = 32;

/// Writes the binary form of a value, and returns its end. Returns null unless the type's receive
/// function provably makes of those bytes what its input function makes of the text. Both round and
/// pad to the type modifier, so a converter does neither.
using converter = char* (*)(std::string_view text, const conversion_rules& rules,
                            char* out) noexcept;

/// A converter for a type whose binary form may be much longer than its text. It appends the
/// value's bytes, and may leave some of them behind if it declines.
using growing_converter = bool (*)(std::string_view text, const conversion_rules& rules,
                                   string_tail& out);

/// Converts as many of an array's next elements as it can do quickly, and counts them. It takes
/// each with the comma after it, and appends it with its length.
using run_converter = std::size_t (*)(std::string_view& text, string_tail& out);

/// Types that callers treat alike.
enum class family {
  other,
  boolean,
  integer,
  floating,
  numeric,
  string,
  bytes,
  uuid,
  json,
  /// `regclass` and its kin: a name as text, but in binary an OID that only one database knows.
  object_name,
  /// `int2vector` and `oidvector`: arrays whose text has spaces and no braces.
  vector,
  hstore,
  /// pgvector's `vector`.
  embedding,
  /// Stands for other types, as `anyarray` does.
  pseudo,
};

/// How a type's text becomes what `to_json()` gives. `bytes` is a binary bytea.
enum class json_kind { number, boolean, string, bytes, date, timestamp, json, unknown };

/// Those before `text` are made from the binary form, which no setting shapes.
enum class arrow_kind {
  boolean,
  int16,
  int32,
  int64,
  uint32,
  float32,
  float64,
  date,
  time,
  timestamp,
  timestamp_utc,
  interval,
  interval_parts,
  uuid,
  binary,
  text,
  json,
  decimal,
  numeric_as_float64,
};

template <renderer Render>
renderer always(const session_settings& /*settings*/) noexcept {
  return Render;
}

/// Whatever a type leaves out travels as the server's text.
struct type_forms {
  family kind = family::other;
  json_kind json = json_kind::string;
  arrow_kind arrow = arrow_kind::text;
  /// Gives null unless binary saves time, and the client's text is provably the server's.
  renderer (*renderer_under)(const session_settings&) noexcept = always<nullptr>;
  converter convert = nullptr;
  /// Takes its place for a column with a type modifier.
  converter convert_within_limit = convert;
  run_converter convert_run = nullptr;
  /// For a type that has no `convert`.
  growing_converter convert_growing = nullptr;
  /// The type has a converter, and yet takes empty text.
  bool holds_empty = false;
};

/// Whether the zone's offset is zero at every moment, in every release of the time zone database.
bool is_utc(std::string_view zone) noexcept;

/// Of a binary date or timestamp.
template <std::integral Count>
constexpr bool is_infinite(Count count) noexcept {
  return count == std::numeric_limits<Count>::min() || count == std::numeric_limits<Count>::max();
}

/// From the 16 bytes of a binary interval, which may be an infinite one.
inline interval load_interval(const char* binary) noexcept {
  using detail::load_big_endian;
  return {load_big_endian<std::int32_t>(binary + 12), load_big_endian<std::int32_t>(binary + 8),
          load_big_endian<std::int64_t>(binary)};
}

constexpr bool is_infinite(const interval& value) noexcept {
  const std::int32_t extreme = value.microseconds < 0 ? INT32_MIN : INT32_MAX;
  return is_infinite(value.microseconds) && value.days == extreme && value.months == extreme;
}

/// Writes two digits for each byte, and returns their end.
char* write_hex(std::string_view bytes, char* out) noexcept;
/// Undoes that, for an even number of digits. Returns null if any is no hex digit.
char* read_hex(std::string_view digits, char* out) noexcept;

/// Between 16 bytes and the 36 characters with hyphens. Both return null for anything else.
char* render_uuid(std::string_view binary, char* out) noexcept;
char* read_uuid(std::string_view text, char* out) noexcept;

template <std::integral T>
char* put_big_endian(T value, char* out) noexcept {
  detail::store_big_endian(out, value);
  return out + sizeof value;
}

inline char* put_interval(const interval& value, char* out) noexcept {
  out = put_big_endian(value.days, put_big_endian(value.microseconds, out));
  return put_big_endian(value.months, out);
}

// The converters that other types build on.
char* convert_float4(std::string_view text, const conversion_rules& rules, char* out) noexcept;
char* convert_float8(std::string_view text, const conversion_rules& rules, char* out) noexcept;
/// For pgvector's `vector`.
bool convert_vector(std::string_view text, const conversion_rules& rules, string_tail& out);

}  // namespace pgflume::types
