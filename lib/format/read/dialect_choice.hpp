#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "format/read/header_search.hpp"

namespace pgflume::format {

/// A file's start in one dialect.
struct dialect_reading {
  std::size_t matches() const noexcept { return header ? header->matches : 0; }

  file_sample sample;
  std::optional<header_candidate> header;
  /// How well the records suit the table, column by column.
  std::size_t fit = 0;
};

/// The one that the table confirms, of the records from `offset` on. Throws `usage_error` if there
/// are two.
dialect_reading choose_dialect(opened_input& input, const column_names& names, std::size_t offset);

/// Those that the options allow. The first is the one to take if the file shows nothing.
std::vector<dialect> possible_dialects(const input_options& options);

/// For a message.
std::string delimiter_name(const dialect& syntax);

}  // namespace pgflume::format
