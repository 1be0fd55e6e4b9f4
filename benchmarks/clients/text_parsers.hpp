#pragma once

// What a user of libpq or libpqxx writes for the types of the workloads. These trust the server's
// layout, and know no infinity, BC or five-digit year, which can only favour the peers.

#include <array>
#include <charconv>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include "typed_values.hpp"

namespace bench::parse {

[[noreturn]] inline void reject(std::string_view text) {
  throw std::runtime_error{"cannot parse: " + std::string{text}};
}

template <class Number>
Number number(std::string_view text) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto [stop, failure] = std::from_chars(text.data(), end, value);
  if (failure != std::errc{} || stop != end) reject(text);
  return value;
}

/// A `numeric(15, 2)`, such as "-12.50".
inline std::int64_t hundredths(std::string_view text) {
  if (text.size() < 4 || text[text.size() - 3] != '.') reject(text);
  const std::size_t point = text.size() - 3;
  const auto whole = number<std::int64_t>(text.substr(0, point));
  const std::int64_t fraction = number<unsigned>(text.substr(point + 1, 2));
  return whole * 100 + (text.front() == '-' ? -fraction : fraction);
}

/// Such as "1992-01-31".
inline date day(std::string_view text) {
  if (text.size() != 10) reject(text);
  return std::chrono::year{number<int>(text.substr(0, 4))} /
         std::chrono::month{number<unsigned>(text.substr(5, 2))} /
         std::chrono::day{number<unsigned>(text.substr(8, 2))};
}

/// Such as "2024-01-31 23:59:01.25+05:30". The fraction and the zone's minutes may be absent.
inline instant timestamptz(std::string_view text) {
  using namespace std::chrono;
  constexpr std::size_t seconds_end = 19;
  if (text.size() < seconds_end + 3) reject(text);
  const auto two_digits = [&](std::size_t at) { return number<unsigned>(text.substr(at, 2)); };
  instant time = day(text.substr(0, 10)) + hours{two_digits(11)} + minutes{two_digits(14)} +
                 seconds{two_digits(17)};

  const std::size_t sign = text.size() - (text[text.size() - 3] == ':' ? 6 : 3);
  if (sign > seconds_end) {
    constexpr std::array<unsigned, 7> unit_by_digits{0, 100'000, 10'000, 1000, 100, 10, 1};
    const std::string_view fraction = text.substr(seconds_end + 1, sign - seconds_end - 1);
    time += microseconds{number<unsigned>(fraction) * unit_by_digits.at(fraction.size())};
  }
  minutes offset = hours{two_digits(sign + 1)};
  if (text.size() > sign + 3) offset += minutes{two_digits(sign + 4)};
  return text[sign] == '-' ? time + offset : time - offset;
}

/// Without from_chars, whose branches on random hexadecimal digits would slow the peers.
inline uuid_octets uuid(std::string_view text) {
  if (text.size() != 36) reject(text);
  const auto nibble = [&](std::size_t at) { return (text[at] & 0xf) + 9 * (text[at] >> 6); };
  uuid_octets octets{};
  std::size_t at = 0;
  for (std::uint8_t& octet : octets) {
    if (text[at] == '-') ++at;
    octet = static_cast<std::uint8_t>(nibble(at) << 4 | nibble(at + 1));
    at += 2;
  }
  return octets;
}

}  // namespace bench::parse
