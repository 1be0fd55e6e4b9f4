#include <algorithm>
#include <optional>

#include <pgflume/error.hpp>

#include "format/binary_header.hpp"
#include "format/json_text.hpp"
#include "format/write/text_escaper.hpp"
#include "fuzz/fuzz.hpp"
#include "fuzz/sample.hpp"

namespace pgflume::fuzz {
namespace {

struct string_sink : byte_sink {
  void write(std::string_view bytes) override { written += bytes; }
  std::string written;
};

/// Nothing if the column or the value is refused.
template <class Make>
std::optional<std::string> encode(const sample& value, Make make_encoder) {
  string_sink sink;
  try {
    const std::unique_ptr<format::encoder> encoder = make_encoder(sink);
    encoder->write_header();
    encoder->write(exact_copy{value.rows(), detail::row_padding}.view(), 0);
    encoder->write_trailer();
    encoder->flush();
  } catch (const usage_error&) {
    return std::nullopt;
  } catch (const value_error&) {
    return std::nullopt;
  }
  return sink.written;
}

void check_lines(const sample& value, format::output_layout layout) {
  const bool csv = layout.options.format == file_format::csv;
  layout.options.spreadsheet = csv && (value.choice & 16) != 0;
  layout.options.force_quote_all = csv && (value.choice & 32) != 0;
  if ((value.choice & 64) != 0) layout.options.delimiter = ':';
  if ((value.choice & 128) != 0) layout.settings.client_encoding = "SJIS";
  const std::string& encoding = layout.settings.client_encoding;

  const auto usual = encode(value, [&](byte_sink& sink) { return make_encoder(sink, layout); });
  const auto cramped = encode(value, [&](byte_sink& sink) {
    return format::make_text_encoder(sink, layout, format::scalar_escaper(encoding),
                                     format::room_for(8));
  });
  require(usual == cramped, "neither the escaper nor the size of the buffer changes the output");
  if (!usual || csv || encoding != "UTF8") return;
  require(std::ranges::count(*usual, '\n') == 3, "COPY text has a line for each row");
}

}  // namespace

void check_encoders(const sample& value) {
  const auto chosen = static_cast<file_format>(value.choice >> 2 & 3);
  const format::output_layout layout{
      {.format = chosen}, {{"c", value.type, value.format}}, usual_settings()};
  if (chosen == file_format::text || chosen == file_format::csv) return check_lines(value, layout);

  const auto file = encode(value, [&](byte_sink& sink) { return make_encoder(sink, layout); });
  if (!file) return;
  if (chosen == file_format::binary) {
    const std::size_t header = format::binary_header_size(*file);
    require(file->size() == header + 2 * (6 + value.bytes.size()) + 6 + 2 &&
                file->substr(header + 6, value.bytes.size()) == value.bytes,
            "a binary file holds the value as it came");
  } else {
    require(file->starts_with("{\"c\":") && file->find("}\n{\"c\":null}\n{") != std::string::npos,
            "JSON Lines has an object for each row");
  }
}

}  // namespace pgflume::fuzz
