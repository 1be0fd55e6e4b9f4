#include "types/convert/converter.hpp"

#include <algorithm>
#include <array>

#include <pgflume/detail/oids.hpp>

#include "base/ascii.hpp"
#include "types/codec/hex.hpp"
#include "types/render/render.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;

char* convert_bool(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  if (text.size() == 1 && (text[0] == 't' || text[0] == 'f')) {
    *out = static_cast<char>(text[0] == 't');
    return out + 1;
  }
  constexpr auto words = std::to_array<std::string_view>(
      {"false", "true", "0", "1", "f", "t", "no", "yes", "n", "y", "off", "on"});
  for (std::size_t at = 0; at < words.size(); ++at) {
    if (!ascii::is_word(text, words[at])) continue;
    *out = static_cast<char>(at % 2);
    return out + 1;
  }
  return nullptr;
}

char* convert_hex(std::string_view digits, char* out) noexcept {
  int all = 0;
  for (std::size_t at = 0; at < digits.size(); at += 2) {
    const int byte = detail::hex::read_pair(&digits[at]);
    all |= byte;
    *out++ = static_cast<char>(byte);
  }
  return all < 0 ? nullptr : out;
}

char* convert_uuid(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  if (text.size() == 32) return convert_hex(text, out);
  if (text.size() != 36 || text[8] != '-' || text[13] != '-' || text[18] != '-' ||
      text[23] != '-') {
    return nullptr;
  }
  const char* in = text.data();
  int all = 0;
#pragma GCC unroll 16
  for (std::size_t at = 0; at < 16; ++at, in += 2) {
    if (at == 4 || at == 6 || at == 8 || at == 10) ++in;
    const int byte = detail::hex::read_pair(in);
    all |= byte;
    out[at] = static_cast<char>(byte);
  }
  return all < 0 ? nullptr : out + 16;
}

char* convert_bytea(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  if (!text.starts_with("\\x") || text.size() % 2 != 0) return nullptr;
  return convert_hex(text.substr(2), out);
}

// The server recodes and checks these bytes with the same code as it does their text.
char* convert_text(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  return std::copy(text.begin(), text.end(), out);
}

char* convert_jsonb(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  constexpr char version = 1;
  *out = version;
  return convert_text(text, rules, out + 1);
}

bool is_ascii(std::string_view text) noexcept {
  return std::all_of(text.begin(), text.end(), [](char byte) { return (byte & 0x80) == 0; });
}

// Only the server can count the characters of other encodings, and it does so in both formats.
char* convert_limited_text(std::string_view text, const conversion_rules& rules,
                           char* out) noexcept {
  const auto limit = static_cast<std::size_t>(rules.modifier - 4);
  if (text.size() > limit && (rules.is_utf8 || is_ascii(text))) {
    const auto starts_character = [](char byte) { return (byte & 0xc0) != 0x80; };
    const auto length = std::count_if(text.begin(), text.end(), starts_character);
    if (static_cast<std::size_t>(length) > limit) return nullptr;
  }
  return convert_text(text, rules, out);
}

// The input function cuts a long name short, where the receive function refuses it.
char* convert_name(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  constexpr std::size_t longest = 63;
  const std::size_t growth = rules.is_recoded && !is_ascii(text) ? 4 : 1;
  return text.size() * growth <= longest ? convert_text(text, rules, out) : nullptr;
}

converter converter_for(const table_column& column) noexcept {
  switch (column.type) {
    case oids::boolean:
      return convert_bool;
    case oids::int2:
      return convert_int2;
    case oids::int4:
      return convert_int4;
    case oids::int8:
      return convert_int8;
    case oids::oid_type:
      return convert_oid;
    case oids::float4:
      return convert_float4;
    case oids::float8:
      return convert_float8;
    case oids::numeric:
      return convert_numeric;
    case oids::uuid:
      return convert_uuid;
    case oids::bytea:
      return convert_bytea;
    case oids::date:
      return convert_date;
    case oids::time:
      return convert_time;
    case oids::timetz:
      return convert_timetz;
    case oids::timestamp:
      return convert_timestamp;
    case oids::timestamptz:
      return convert_timestamptz;
    case oids::text:
    case oids::json:
      return convert_text;
    case oids::varchar:
    case oids::bpchar:
      return column.modifier >= 4 ? convert_limited_text : convert_text;
    case oids::name:
      return convert_name;
    case oids::jsonb:
      return convert_jsonb;
    default:
      return column.category == 'E' && column.has_binary_input ? convert_name : nullptr;
  }
}

}  // namespace

column_conversion conversion_for(const table_column& column, std::string_view encoding,
                                 const input_settings& settings) {
  const bool is_recoded = encoding != settings.server_encoding;
  return {converter_for(column),
          {.modifier = column.modifier,
           .zone_is_utc = is_utc(settings.time_zone),
           .has_infinite_numerics = settings.server_version >= 140'000,
           .is_utf8 = !is_recoded && encoding == "UTF8",
           .is_recoded = is_recoded}};
}

}  // namespace pgflume::format
