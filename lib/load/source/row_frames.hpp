// Reads frames. A frame is laid out as a row of binary COPY, though its fields may be text.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "format/records.hpp"
#include "types/containers/printer.hpp"

namespace pgflume::load {

/// The frame must be one that was validated or that the client made, since its lengths are trusted.
inline void split_frame(std::string_view row, std::span<format::input_field> fields) noexcept {
  const char* next = row.data() + sizeof(std::int16_t);
  for (format::input_field& field : fields) {
    const auto size = detail::load_big_endian<std::int32_t>(next);
    field.data = next + sizeof size;
    field.size = static_cast<std::uint32_t>(std::max(size, 0));
    field.is_null = size < 0;
    next = field.data + field.size;
  }
}

/// Prints a frame as CSV. It has a printer for each column if the fields are binary.
struct row_printer {
  std::string operator()(std::string_view row) const {
    std::vector<format::input_field> fields(detail::load_big_endian<std::uint16_t>(row.data()));
    split_frame(row, fields);
    std::string line;
    for (std::size_t at = 0; at < fields.size(); ++at) {
      if (at != 0) line += ',';
      if (fields[at].is_null) continue;
      const std::string_view bytes = fields[at].bytes();
      format::append_csv(columns.empty() ? bytes : columns[at].text_of(bytes).value_or("..."),
                         line);
    }
    return line + '\n';
  }

  std::vector<types::printer> columns;
};

}  // namespace pgflume::load
