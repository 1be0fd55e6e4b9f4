#pragma once

#include <optional>
#include <string>

#include <pgflume/compression.hpp>
#include <pgflume/format_options.hpp>

namespace pgflume::tools {

/// What the format flags say.
struct format_request {
  std::optional<file_format> format{};
  std::optional<compression> packing{};
  /// Its `format` is not yet set.
  format_options options{};
  bool is_for_reading = false;
};

struct file_kind {
  format_options options;
  compression packing = compression::none;
};

/// Reads what follows -F. Throws `mistake`.
file_format parse_format(const std::string& name);

/// Settles what the flags leave open by a file's name, which may be empty. Throws `mistake` for
/// flags that do not suit each other or the name.
file_kind settle_file_kind(const format_request& given, const std::string& file_name);

}  // namespace pgflume::tools
