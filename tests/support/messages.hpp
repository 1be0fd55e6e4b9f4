#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/row_view.hpp>

// Builds a server's messages, for faults that no real server produces.
namespace pgflume::test {

using fields = std::vector<std::optional<std::string>>;

inline fields fields_of(row_view row) {
  fields values;
  for (const field_view field : row) {
    values.push_back(field.is_null() ? std::nullopt : std::optional{std::string{field.bytes()}});
  }
  return values;
}

template <class Integer>
std::string big_endian(Integer value) {
  std::string bytes;
  for (int shift = 8 * (static_cast<int>(sizeof value) - 1); shift >= 0; shift -= 8) {
    bytes += static_cast<char>(static_cast<std::uint64_t>(value) >> shift);
  }
  return bytes;
}

inline std::string message(char type, const std::string& body = {}) {
  return type + big_endian(static_cast<std::uint32_t>(body.size() + 4)) + body;
}

inline std::string row_description(int columns) {
  std::string body = big_endian(static_cast<std::int16_t>(columns));
  for (int index = 0; index < columns; ++index) {
    body += "c" + std::to_string(index) + std::string(7, '\0') + big_endian(25) +
            big_endian<std::int16_t>(-1) + big_endian(-1) + big_endian<std::int16_t>(0);
  }
  return message('T', body);
}

inline std::string data_row(const fields& values) {
  std::string body = big_endian(static_cast<std::int16_t>(values.size()));
  for (const auto& value : values) {
    body += value ? big_endian(static_cast<std::int32_t>(value->size())) + *value : big_endian(-1);
  }
  return message('D', body);
}

inline std::string report(char type, const std::string& severity, const std::string& sqlstate) {
  return message(type, 'S' + severity + '\0' + 'C' + sqlstate + '\0' + "Mtext" + '\0' + '\0');
}

/// All that precedes the rows of a query.
inline std::string result_head(int columns) {
  return message('1') + message('2') + row_description(columns);
}

/// All that follows them.
inline std::string result_tail(const std::string& status = "I") {
  return message('C', std::string{"SELECT 1"} + '\0') + message('Z', status);
}

}  // namespace pgflume::test
