#include "wire/row_scan.hpp"

#include <random>

#include "support/catch.hpp"
#include "support/messages.hpp"

namespace pgflume::test {
namespace {

// The plain way to check, one row and one field at a time.
std::size_t good_rows(std::string_view bytes, std::size_t columns) {
  for (std::size_t rows = 0;; ++rows) {
    if (bytes.size() < 7 || bytes[0] != 'D') return rows;
    const std::size_t size = detail::message_size(bytes.data());
    if (size < 7 || size > bytes.size()) return rows;
    if (detail::load_big_endian<std::uint16_t>(bytes.data() + 5) != columns) return rows;
    std::string_view rest = bytes.substr(7, size - 7);
    for (std::size_t column = 0; column < columns; ++column) {
      if (rest.size() < 4) return rows;
      const auto length = detail::load_big_endian<std::int32_t>(rest.data());
      rest.remove_prefix(4);
      if (length < -1 || length > std::ssize(rest)) return rows;
      rest.remove_prefix(static_cast<std::size_t>(std::max(length, 0)));
    }
    if (!rest.empty()) return rows;
    bytes.remove_prefix(size);
  }
}

TEST_CASE("the scan accepts exactly the rows before the first damaged one") {
  std::mt19937 random{11};
  int damaged = 0;
  for (int round = 0; round < 5000; ++round) {
    const std::size_t columns = random() % 4;
    const std::size_t rows = 1 + random() % 10;
    std::string bytes;
    for (std::size_t row = 0; row < rows; ++row) {
      fields values(columns);
      for (auto& value : values) {
        if (random() % 4 != 0) value = std::string(random() % 6, '\0');
      }
      bytes += data_row(values);
    }
    bytes[random() % bytes.size()] = static_cast<char>(round % 2 == 0 ? random() : random() % 24);

    // Exactly the promised padding, so that a sanitizer sees any read past it.
    std::vector<char> padded(bytes.size() + detail::row_padding);
    bytes.copy(padded.data(), bytes.size());
    const std::size_t expected = good_rows(bytes, columns);
    REQUIRE(wire::scan_rows({padded.data(), bytes.size()}, columns, 1000).rows == expected);
    damaged += expected < rows ? 1 : 0;
  }
  CHECK(damaged > 1000);
  CHECK(damaged < 5000);
}

}  // namespace
}  // namespace pgflume::test
