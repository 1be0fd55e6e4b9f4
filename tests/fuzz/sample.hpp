#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>

#include "support/messages.hpp"
#include "types/type_table.hpp"

namespace pgflume::fuzz {

/// One value as a server might send it.
struct sample {
  oid type;
  std::int32_t modifier;
  wire_format format;
  /// Picks among the options of whatever takes the value.
  std::uint32_t choice;
  std::string_view bytes;

  /// Three rows: the value, NULL, and the value again.
  std::string rows() const {
    const std::string row = test::data_row({std::string{bytes}});
    return row + test::data_row({std::nullopt}) + row;
  }
};

/// A copy with just so many bytes to spare, past which AddressSanitizer reports a read.
class exact_copy {
 public:
  exact_copy(std::string_view bytes, std::size_t padding) : size_(bytes.size()) {
    bytes_.resize(size_ + padding);
    bytes.copy(bytes_.data(), size_);
  }
  std::string_view view() const { return {bytes_.data(), size_}; }

 private:
  std::size_t size_;
  std::vector<char> bytes_;
};

inline types::session_settings usual_settings() {
  return {"ISO, MDY", "UTC", "postgres", "hex", 1, 180'000, "UTF8"};
}

/// Reads it as each C++ type that accepts it, and as the renderers do.
void check_codecs(const sample& value);
/// Writes it as COPY text, CSV, JSON Lines and COPY binary.
void check_encoders(const sample& value);
void check_arrow(const sample& value);

}  // namespace pgflume::fuzz
