#include <chrono>
#include <initializer_list>
#include <random>
#include <sstream>
#include <string>
#include <vector>

#include <pgflume/error.hpp>
#include <pgflume/types.hpp>

#include "support/catch.hpp"

namespace pgflume {
namespace {

using namespace std::chrono;
using namespace std::string_view_literals;

// On the heap and with no terminator, so that a sanitizer sees any read past the end.
template <class T>
bool refuses(wire_format format, std::string_view input) {
  const std::vector<char> exact(input.begin(), input.end());
  try {
    if (format == wire_format::text) {
      codec<T>::from_text({exact.data(), exact.size()});
    } else {
      codec<T>::from_binary({exact.data(), exact.size()}, codec<T>::type_oid);
    }
  } catch (const value_error&) {
    return true;
  }
  return false;
}

template <class T>
void check_malformed(std::initializer_list<std::string_view> texts) {
  for (const std::string_view text : texts) {
    INFO(text);
    CHECK(refuses<T>(wire_format::text, text));
  }
}

// `shortest` is the length of the shortest prefix that is a value of its own.
template <class T>
void check_cuts(std::string_view text, std::size_t shortest) {
  INFO(text);
  for (std::size_t size = 0; size < shortest; ++size) {
    CHECK(refuses<T>(wire_format::text, text.substr(0, size)));
  }
  CHECK(refuses<T>(wire_format::text, std::string{text} + '?'));
  std::string binary;
  codec<T>::to_binary(codec<T>::from_text(text), binary);
  for (std::size_t size = 0; size < binary.size(); ++size) {
    CHECK(refuses<T>(wire_format::binary, binary.substr(0, size)));
  }
  CHECK(!refuses<T>(wire_format::binary, binary));
  CHECK(refuses<T>(wire_format::binary, binary + '\0'));
}

TEST_CASE("a value that is cut or too long is refused", "[values]") {
  check_cuts<uuid>("01234567-89AB-cdef-0123-456789abcdef", 36);
  check_cuts<decimal>("-12345.678", 2);
  check_cuts<sys_days>("2024-02-29", 10);
  check_cuts<hh_mm_ss<microseconds>>("23:59:59", 8);
  check_cuts<sys_time<microseconds>>("2024-02-29 01:02:03.5+01", 24);
  check_cuts<interval>("1 day", 5);
  check_cuts<interval>("PT1.5S", 6);
}

TEST_CASE("malformed values are refused", "[values]") {
  check_malformed<bytes>({"\\x0", "\\x0g", "\\xg0", "\\", "\\12", "\\400", "\\189"});
  check_malformed<uuid>(
      {"01234567-89ab-cdef-0123-456789abcdeg", "01234567089ab-cdef-0123-456789abcdef"});
  check_malformed<decimal>(
      {".", "-.", "--1", "1.2.3", "1e", "e1", " 1", "1e131072", "1e-16384", "nan"});
  check_malformed<sys_days>({"2023-02-29", "0000-01-01", "2023-13-01", "01-02-2003", "01.02.2003",
                             "5874898-01-01", "4714-11-23 BC", "99999999999999999999-01-01"});
  check_malformed<hh_mm_ss<microseconds>>(
      {"24:00:01", "00:60:00", "00:00:00.", "00:00:00.1234567"});
  check_malformed<sys_seconds>({"294277-01-01 00:00:00+00", "9999999-01-01 00:00:00+00"});
  check_malformed<interval>({"1-2", "-3 4:05:06", "@ 1 day", "1 day ", "2147483648 days",
                             "178956971 years", "2562047789:00:00", "P1.5D", "PT1.5H"});
  // A group over 9999, an unknown sign, a scale over 16383, and digits beyond the scale.
  for (const auto binary : {"\0\1\0\0\0\0\0\0\x27\x10"sv, "\0\0\0\0\x80\0\0\0"sv,
                            "\0\0\0\0\0\0\x40\0"sv, "\0\1\xff\xff\0\0\0\1\0\1"sv}) {
    CHECK(refuses<decimal>(wire_format::binary, binary));
  }
  CHECK_THROWS_AS(codec<json>::from_binary("", detail::oids::jsonb), value_error);
  CHECK_THROWS_AS(codec<json>::from_binary("\2{}", detail::oids::jsonb), value_error);
}

TEST_CASE("the quick decimal readers agree with the general one", "[values]") {
  std::mt19937 random{7};
  constexpr std::string_view alphabet = "0123456789..-";
  for (int round = 0; round < 20'000; ++round) {
    std::string text(random() % (round % 4 == 0 ? 22 : 10), '\0');
    for (char& c : text) {
      c = random() % 40 == 0 ? static_cast<char>(random()) : alphabet[random() % alphabet.size()];
    }
    const auto outcome = [](auto read) -> std::string {
      try {
        return read().to_string();
      } catch (const value_error&) {
        return "refused";
      }
    };
    INFO(text);
    REQUIRE(outcome([&] { return codec<decimal>::from_text(text); }) ==
            outcome([&] { return decimal{text}; }));
  }
}

TEST_CASE("a decimal compares by value and gives exact units", "[values]") {
  const decimal long_one{"1." + std::string(40, '0')};
  CHECK(long_one == decimal{"1"});
  CHECK(decimal{"1.500"} == decimal{"15e-1"});
  CHECK(decimal{"1.501"} != decimal{"1.5"});
  CHECK(decimal{"1e30"} != decimal{"1e31"});
  CHECK(decimal{"NaN"} == decimal{"NaN"});
  CHECK(decimal{"-0.00"}.to_string() == "0.00");
  CHECK(decimal{"NaN"}.is_nan());
  CHECK(!decimal{"-Infinity"}.is_finite());
  CHECK(long_one.is_finite());
  CHECK(long_one.to_units(2) == 100);
  CHECK(decimal::from_units(-1500, 3).to_units(1) == -15);
  for (const char* text : {"0.001", "1e17", "1e30", "NaN", "Infinity"}) {
    CHECK_THROWS_AS(decimal{text}.to_units(2), value_error);
  }
  CHECK_THROWS_AS(decimal::from_units(1, -1), value_error);
}

TEST_CASE("a decimal and a uuid print to a stream", "[values]") {
  std::ostringstream out;
  out << decimal::from_units(-1250, 3) << ' '
      << uuid::parse("A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11");
  CHECK(out.str() == "-1.250 a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11");
}

}  // namespace
}  // namespace pgflume
