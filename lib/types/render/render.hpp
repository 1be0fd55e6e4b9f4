#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/column.hpp>

namespace pgflume::format {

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

  bool operator==(const session_settings&) const = default;
};

/// A renderer may touch this many bytes of its output.
inline constexpr std::size_t render_room = 128;

/// Writes the server's text of one binary value, and returns its end. The text is ASCII, and holds
/// no control byte, backslash or quote. Returns null for bytes that are no value of the type. The
/// input is followed by `detail::row_padding` readable bytes.
using renderer = char* (*)(std::string_view binary, char* out) noexcept;

/// Whether the zone's offset is zero at every moment, in every release of the time zone database.
bool is_utc(std::string_view zone) noexcept;

/// Null unless binary saves time, and the client's text is provably the server's under these
/// settings.
renderer renderer_for(oid type, const session_settings& settings) noexcept;

/// Whether the text is `\x`, then what `write_hex` makes of the binary value. That has any length,
/// so it is no renderer's work.
bool prints_as_hex(oid type, const session_settings& settings) noexcept;
/// Writes two digits for each byte, and returns their end.
char* write_hex(std::string_view bytes, char* out) noexcept;

}  // namespace pgflume::format
