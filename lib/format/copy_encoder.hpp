#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "format/record_reader.hpp"
#include "format/write/text_escaper.hpp"
#include "types/containers/conversion.hpp"

namespace pgflume::format {

/// Turns records into the rows of a COPY, whose encoding is the layout's. Threads may share one.
class copy_encoder {
 public:
  copy_encoder(const input_layout& layout, const input_settings& settings);

  /// Whether every column has some spelling that can be sent in binary.
  bool can_send_binary() const noexcept;

  // Both append records `first` up to `last`, none of them faulty, with no header or trailer.

  /// Stops before the first record with a value that the server might read differently, and returns
  /// its index, or else `last`.
  std::size_t append_binary(const record_batch& batch, std::size_t first, std::size_t last,
                            std::string& copy_data) const;
  /// Default COPY text, one line a record. Not for a binary file.
  void append_text(const record_batch& batch, std::size_t first, std::size_t last,
                   std::string& copy_data) const;

 private:
  char* escape(std::string_view text, char* out) const noexcept;

  std::vector<types::conversion> conversions_;
  /// What the conversions point to.
  std::shared_ptr<const types::zone_offsets> zone_;
  text_escaper escaper_;
  /// A character of two bytes that the server recodes as a backslash before it undoes escapes.
  bool has_wide_backslash_;
  line_style style_;
};

}  // namespace pgflume::format
