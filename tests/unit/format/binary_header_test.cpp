#include "format/binary_header.hpp"

#include <string>

#include <pgflume/error.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"

namespace pgflume::format {
namespace {

using namespace std::string_view_literals;

// Files with these bytes exist. Every release must read them.
constexpr std::string_view version_1 =
    "PGCOPY\n\377\r\n\0"
    "\0\0\0\0"
    "\0\0\0\x3b"
    "pgflume\0"
    "\0\0\0\1"
    "\0\0\0\4UTF8"
    "\0\0\0\2"
    "\0\0\0\2id\0\0\0\x14\0\0\0\6bigint"
    "\0\0\0\3a b\0\0\x40\1\0\0\0\0"sv;

bool is_refused(std::size_t at, char byte, std::string_view words) {
  std::string header{version_1};
  header[at] = byte;
  return test::mentions(test::thrown_by<value_error>([&] { parse_binary_header(header); }), words);
}

TEST_CASE("version 1 of the binary header keeps its bytes", "[format]") {
  const binary_description description{"UTF8", {{"id", 20, "bigint"}, {"a b", 16385, ""}}};
  CHECK(make_binary_header(description) == version_1);
  CHECK(binary_header_size(version_1.substr(0, binary_prefix_size)) == version_1.size());
  CHECK((parse_binary_header(std::string{version_1} + "\377\377") == description));
}

TEST_CASE("another program's binary header describes nothing", "[format]") {
  CHECK(!parse_binary_header("PGCOPY\n\377\r\n\0\0\0\0\0\0\0\0\0"sv));
  CHECK(!parse_binary_header("PGCOPY\n\377\r\n\0\0\0\0\1\0\0\0\2hi"sv));
}

TEST_CASE("a damaged or newer binary header is refused", "[format]") {
  CHECK(is_refused(0, 'p', "signature"));
  CHECK(is_refused(12, 1, "flags"));
  CHECK(is_refused(15, 1, "over the limit"));
  CHECK(is_refused(30, 2, "version 2"));
  CHECK(is_refused(39, '\xff', "cut short"));
  CHECK(is_refused(42, 1, "past its last column"));
  for (std::size_t size = 0; size < version_1.size(); ++size) {
    CHECK_THROWS_AS(parse_binary_header(version_1.substr(0, size)), value_error);
  }
  CHECK_THROWS_AS(make_binary_header({std::string(largest_binary_extension, 'x'), {}}),
                  usage_error);
}

}  // namespace
}  // namespace pgflume::format
