#include "format/write/text_escaper.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <hwy/targets.h>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/messages.hpp"

namespace pgflume::format {
namespace {

using test::big_endian;
using test::data_row;
using test::fields;

struct recording_sink : byte_sink {
  void write(std::string_view bytes) override {
    text += bytes;
    largest_write = std::max(largest_write, bytes.size());
  }
  std::string text;
  std::size_t largest_write = 0;
};

std::string encode(std::string_view messages, text_escaper escaper,
                   std::size_t capacity = default_text_capacity, const output_layout& layout = {}) {
  // Exactly the promised padding, for the sanitizer, and made of bytes that would be escaped.
  std::vector<char> padded(messages.size() + detail::row_padding, '\\');
  std::copy(messages.begin(), messages.end(), padded.begin());
  recording_sink sink;
  const auto encoder = make_text_encoder(sink, layout, escaper, capacity);
  encoder->write({padded.data(), messages.size()}, 0);
  encoder->flush();
  CHECK(sink.largest_write <= (layout.columns.empty() ? capacity : 5 * capacity));
  return sink.text;
}

std::vector<text_escaper> escapers_of_this_cpu() {
  std::vector<text_escaper> escapers;
  for (const auto target : hwy::SupportedAndGeneratedTargets()) {
    hwy::SetSupportedTargetsForTest(target);
    escapers.push_back(vector_escaper());
    CHECK(std::string{escapers.back().name} == hwy::TargetName(target));
  }
  hwy::SetSupportedTargetsForTest(0);
  REQUIRE(!escapers.empty());
  return escapers;
}

std::string random_rows() {
  std::mt19937 random{20240229};
  std::string messages;
  for (int row = 0; row < 1000; ++row) {
    fields values(random() % 6);
    const auto special_in_64 = std::array{0U, 1U, 16U, 64U}[random() % 4];
    for (auto& value : values) {
      if (random() % 8 == 0) continue;
      value.emplace(random() % (random() % 10 == 0 ? 400 : 70), ' ');
      for (char& byte : *value) {
        const bool is_special = random() % 64 < special_in_64;
        byte = is_special ? "\b\t\n\v\f\r\\"[random() % 7] : static_cast<char>(random());
      }
    }
    messages += data_row(values);
  }
  return messages;
}

std::string escape_at_every_position() {
  std::string messages;
  for (std::size_t size = 1; size <= 70; ++size) {
    for (std::size_t at = 0; at < size; ++at) {
      messages += data_row({std::string(size, 'x').replace(at, 1, "\n")});
    }
  }
  return messages;
}

output_layout mixed_layout(const format_options& options) {
  output_layout layout{options, {}, {}};
  layout.settings.client_encoding = "UTF8";
  layout.columns = {{"a", detail::oids::text},
                    {"n", detail::oids::oid_type, wire_format::binary},
                    {"b", detail::oids::text}};
  return layout;
}

std::string random_mixed_rows() {
  std::mt19937 random{20240301};
  const auto text = [&]() -> std::optional<std::string> {
    if (random() % 8 == 0) return std::nullopt;
    const auto special_in_64 = std::array{0U, 1U, 16U, 64U}[random() % 4];
    std::string value(random() % std::array{3U, 70U, 400U}[random() % 3], 'x');
    for (char& byte : value) {
      if (random() % 64 < special_in_64) byte = "\t\n\r\\\",-0=|\x01\xe9"[random() % 12];
    }
    return value;
  };
  std::string messages;
  for (int row = 0; row < 500; ++row) {
    messages += data_row({text(), big_endian(static_cast<int>(random() % 40) - 20), text()});
  }
  return messages;
}

TEST_CASE("every vector target agrees with the scalar escaper under options", "[format]") {
  constexpr file_format csv = file_format::csv;
  const std::string messages = random_mixed_rows();
  const std::vector<format_options> cases{
      {},
      {.delimiter = '-', .null = std::string(100, 'x')},
      {.delimiter = '\x01'},
      {.format = csv},
      {.format = csv, .delimiter = '-', .null = "0", .escape = '\\'},
      {.format = csv, .null = "x", .quote = '0', .force_quote = {"b"}},
      {.format = csv, .spreadsheet = true}};
  for (std::size_t at = 0; at < cases.size(); ++at) {
    const output_layout layout = mixed_layout(cases[at]);
    const std::string expected = encode(messages, scalar_escaper("UTF8"), 65536, layout);
    for (const text_escaper& escaper : escapers_of_this_cpu()) {
      for (const std::size_t capacity : {room_for(1), room_for(250), room_for(65536)}) {
        CAPTURE(at, escaper.name, capacity);
        CHECK((encode(messages, escaper, capacity, layout) == expected));
      }
    }
  }
}

TEST_CASE("a binary value that cannot be rendered is named with its row", "[format]") {
  const std::string messages = data_row({"", big_endian(1), ""}) + data_row({"", "odd", ""});
  for (const text_escaper& escaper : {scalar_escaper("UTF8"), vector_escaper()}) {
    const auto error =
        test::thrown_by<value_error>([&] { encode(messages, escaper, 4096, mixed_layout({})); });
    CHECK(test::mentions(error, "column \"n\" of the row at index 1"));
  }
}

TEST_CASE("COPY text escapes seven bytes and keeps NULL apart", "[format]") {
  const text_escaper scalar = scalar_escaper("UTF8");
  CHECK(encode(data_row({"\a\b\t\n\v\f\r\x0e[\\]\xdc"}), scalar) ==
        "\a\\b\\t\\n\\v\\f\\r\x0e[\\\\]\xdc\n");
  CHECK(encode(data_row({"", std::nullopt, "\\N", ""}), scalar) == "\t\\N\t\\\\N\t\n");
  CHECK(encode(data_row({}) + data_row({}), scalar) == "\n\n");
}

TEST_CASE("every vector target writes what the scalar escaper does", "[format]") {
  const std::string messages = random_rows() + escape_at_every_position();
  const std::string expected = encode(messages, scalar_escaper("UTF8"));
  for (const text_escaper& escaper : escapers_of_this_cpu()) {
    for (const std::size_t capacity : {room_for(1), room_for(33), room_for(250), room_for(65536)}) {
      CAPTURE(escaper.name, capacity);
      CHECK((encode(messages, escaper, capacity) == expected));
    }
  }
}

TEST_CASE("a backslash inside a character is left alone, wherever a buffer ends", "[format]") {
  const std::string row = data_row({"a\x95\x5c\x5c\xb1\x5c\x8f\x5c\x5c\x95", "\t"});
  for (std::size_t capacity = room_for(1); capacity <= room_for(row.size()); ++capacity) {
    CAPTURE(capacity);
    CHECK(encode(row, fastest_escaper("SJIS"), capacity) ==
          "a\x95\x5c\\\\\xb1\\\\\x8f\x5c\\\\\x95\t\\t\n");
    CHECK(encode(row, fastest_escaper("GBK"), capacity) ==
          "a\x95\x5c\\\\\xb1\x5c\x8f\x5c\\\\\x95\t\\t\n");
    CHECK(encode(row, fastest_escaper("JOHAB"), capacity) ==
          "a\x95\x5c\\\\\xb1\x5c\x8f\x5c\x5c\x95\t\\t\n");
  }
}

}  // namespace
}  // namespace pgflume::format
