#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include <pgflume/byte_sink.hpp>

#include "format/write/encoder.hpp"
#include "format/write/line_style.hpp"
#include "format/write/text_escaper.hpp"

namespace pgflume::format {

/// Writes COPY text or CSV.
class text_encoder final : public encoder {
 public:
  /// Large enough to make system calls rare, small enough to stay in the CPU's cache.
  static constexpr std::size_t default_capacity = std::size_t{128} << 10;

  /// The capacity must be at least `room_for(1)`. Rows that may grow get up to four times more.
  text_encoder(byte_sink& sink, output_layout layout, text_escaper escaper,
               std::size_t capacity = default_capacity);

  void write_header() override;
  void write(std::string_view messages, std::uint64_t first_row) override;
  void flush() override;

 private:
  const char* write_what_fits(const char* in, const char* end) noexcept;
  std::optional<std::size_t> write_by_fields(const char* message);
  void write_value(const column_style& column, std::string_view value);
  void write_escaped(std::string_view value);
  void write_as_hex(std::string_view bytes);
  void append(std::string_view bytes);
  [[noreturn]] void refuse(const char* first, const char* message, std::uint64_t first_row,
                           std::size_t column) const;
  std::size_t room() const noexcept { return static_cast<std::size_t>(out_end_ - out_); }

  byte_sink& sink_;
  output_layout layout_;
  line_style style_;
  text_escaper escaper_;
  std::vector<char> buffer_;
  char* out_;
  const char* out_end_;
};

}  // namespace pgflume::format
