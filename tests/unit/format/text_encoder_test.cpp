#include "format/text_encoder.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <hwy/targets.h>

#include "support/catch.hpp"

namespace pgflume::format {
namespace {

using fields = std::vector<std::optional<std::string>>;

template <class Integer>
void append_integer(std::string& bytes, std::size_t value) {
  bytes.resize(bytes.size() + sizeof(Integer));
  detail::store_big_endian(&bytes[bytes.size() - sizeof(Integer)], static_cast<Integer>(value));
}

std::string data_row(const fields& values) {
  std::string body;
  append_integer<std::uint16_t>(body, values.size());
  for (const auto& value : values) {
    append_integer<std::uint32_t>(body, value ? value->size() : UINT32_MAX);
    body += value.value_or("");
  }
  std::string message = "D";
  append_integer<std::uint32_t>(message, body.size() + 4);
  return message + body;
}

struct recording_sink : byte_sink {
  void write(std::string_view bytes) override {
    text += bytes;
    largest_write = std::max(largest_write, bytes.size());
  }
  std::string text;
  std::size_t largest_write = 0;
};

std::string encode(std::string_view messages, text_escaper escaper,
                   std::size_t capacity = text_encoder::default_capacity) {
  // Exactly the promised padding, for the sanitizer, and made of bytes that would be escaped.
  std::vector<char> padded(messages.size() + detail::row_padding, '\\');
  std::copy(messages.begin(), messages.end(), padded.begin());
  recording_sink sink;
  text_encoder encoder{sink, escaper, capacity};
  encoder.write({padded.data(), messages.size()});
  encoder.flush();
  CHECK(sink.largest_write <= capacity);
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
