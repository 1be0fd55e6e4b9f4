#include "types/render/render.hpp"

#include <algorithm>
#include <array>

#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/oids.hpp>

#include "types/codec/hex.hpp"
#include "types/render/render_digits.hpp"
#include "types/render/render_types.hpp"

namespace pgflume::format {
namespace {

namespace oids = detail::oids;

constexpr oid cidr = 650;
constexpr oid macaddr8 = 774;
constexpr oid macaddr = 829;
constexpr oid inet = 869;

template <class Integer>
char* render_integer(std::string_view binary, char* out) noexcept {
  if (binary.size() != sizeof(Integer)) return nullptr;
  return digits::write_signed(detail::load_big_endian<Integer>(binary.data()), out);
}

constexpr auto hex_pairs = [] {
  std::array<std::array<char, 2>, 256> pairs{};
  for (std::size_t byte = 0; byte < pairs.size(); ++byte) {
    pairs[byte] = {detail::hex::digits[byte >> 4], detail::hex::digits[byte & 15]};
  }
  return pairs;
}();

char* render_uuid(std::string_view binary, char* out) noexcept {
  if (binary.size() != 16) return nullptr;
#pragma GCC unroll 16
  for (std::size_t at = 0; at < 16; ++at) {
    if (at == 4 || at == 6 || at == 8 || at == 10) *out++ = '-';
    std::memcpy(out, hex_pairs[static_cast<unsigned char>(binary[at])].data(), 2);
    out += 2;
  }
  return out;
}

renderer interval_renderer(const session_settings& settings) noexcept {
  // Before 15 the server could not print every interval that it could send.
  if (settings.interval_style != "postgres" || settings.server_version < 150'000) return nullptr;
  return settings.server_version >= 170'000 ? render_interval : render_finite_interval;
}

}  // namespace

bool is_utc(std::string_view zone) noexcept {
  // The last is what SET TIME ZONE 0 reports.
  constexpr auto names =
      std::to_array<std::string_view>({"UTC", "UCT", "Universal", "Zulu", "GMT", "GMT0", "GMT+0",
                                       "GMT-0", "Greenwich", "<+00>-00"});
  if (zone.starts_with("Etc/")) zone.remove_prefix(4);
  return std::find(names.begin(), names.end(), zone) != names.end();
}

// The server prints boolean, smallint, integer and numeric faster than it sends them in binary.
renderer renderer_for(oid type, const session_settings& settings) noexcept {
  const bool shortest_floats =
      settings.extra_float_digits > 0 && settings.server_version >= 120'000;
  const bool iso_dates = settings.date_style.starts_with("ISO");
  switch (type) {
    case oids::int8:
      return render_integer<std::int64_t>;
    case oids::oid_type:
      return render_integer<std::uint32_t>;
    case oids::uuid:
      return render_uuid;
    case oids::float4:
      return shortest_floats ? render_float4 : nullptr;
    case oids::float8:
      return shortest_floats ? render_float8 : nullptr;
    case oids::time:
      return render_time;
    case oids::timetz:
      return render_timetz;
    case oids::date:
      return iso_dates ? render_date : nullptr;
    case oids::timestamp:
      return iso_dates ? render_timestamp : nullptr;
    case oids::timestamptz:
      return iso_dates && is_utc(settings.time_zone) ? render_utc_timestamp : nullptr;
    case oids::interval:
      return interval_renderer(settings);
    case inet:
    case cidr:
      return render_address;
    case macaddr:
    case macaddr8:
      return render_mac_address;
    default:
      return nullptr;
  }
}

bool prints_as_hex(oid type, const session_settings& settings) noexcept {
  return type == oids::bytea && settings.bytea_output == "hex";
}

char* write_hex(std::string_view bytes, char* out) noexcept {
  // Computed rather than looked up, so that the compiler can use vectors.
  const auto digit = [](unsigned char value) {
    return static_cast<char>(value + (value < 10 ? '0' : 'a' - 10));
  };
  for (const char byte : bytes) {
    *out++ = digit(static_cast<unsigned char>(byte) >> 4);
    *out++ = digit(static_cast<unsigned char>(byte) & 15);
  }
  return out;
}

}  // namespace pgflume::format
