#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/byte_sink.hpp>
#include <pgflume/column.hpp>
#include <pgflume/format_options.hpp>

#include "types/containers/printer.hpp"

namespace pgflume::format {

using types::render_room;
using types::renderer;
using types::session_settings;

/// A column as an encoder gets it.
struct output_column {
  std::string name;
  oid type = 0;
  wire_format wire = wire_format::text;
  /// As `format_type()` gives it, with its modifier. Only for the header of a binary file.
  std::string type_name{};
  /// For a binary column that no `renderer` prints.
  std::shared_ptr<const types::printer> printer{};
};

struct output_layout {
  format_options options;
  std::vector<output_column> columns;
  session_settings settings;
};

/// Turns the rows of one layout into a file's bytes, through a buffer of fixed size.
class encoder {
 public:
  encoder() = default;
  encoder(const encoder&) = delete;
  encoder& operator=(const encoder&) = delete;
  virtual ~encoder() = default;

  /// What starts and what ends a file, either of which may be nothing.
  virtual void write_header() {}
  virtual void write_trailer() {}
  /// Takes whole, validated DataRow messages, followed by `detail::row_padding` bytes. `first_row`
  /// counts from 0, for errors. Throws `value_error` for a value that the format cannot hold.
  virtual void write(std::string_view messages, std::uint64_t first_row) = 0;
  /// Only after this does the sink surely end with a whole row.
  virtual void flush() = 0;
};

/// Throws `usage_error` for options that COPY would refuse, or that do not suit the format.
void check_options(const format_options& options);

/// Whether text, CSV or JSON Lines can be made of this column's binary form, exactly.
bool can_convert_binary(const output_column& column, const output_layout& layout);

/// Also throws `usage_error` for a column that it cannot write in its wire format.
std::unique_ptr<encoder> make_encoder(byte_sink& sink, const output_layout& layout);

/// COPY binary, and one JSON object a line with values as `to_json()` gives them. These take
/// checked options. JSON Lines also throws `usage_error` for a client encoding that is not UTF-8.
std::unique_ptr<encoder> make_binary_encoder(byte_sink& sink, const output_layout& layout);
std::unique_ptr<encoder> make_jsonl_encoder(byte_sink& sink, const output_layout& layout);

/// For text, CSV or JSON Lines where some column has a `printer`.
std::unique_ptr<encoder> make_printing_encoder(byte_sink& sink, const output_layout& layout);

/// A repeated name gets the first free suffix of `_2`, `_3` and so on.
std::vector<std::string> distinct_names(const std::vector<output_column>& columns);

/// Whether a column of this type must pass through the server's `to_json()` for JSON Lines.
bool needs_server_json(oid type, const session_settings& settings) noexcept;

}  // namespace pgflume::format
