#pragma once

#include <string>
#include <utility>

#include <pgflume/byte_sink.hpp>
#include <pgflume/format_options.hpp>

#include "base/encodings.hpp"

namespace pgflume::transfer {

/// Quotes or escapes a U+FEFF that starts text or CSV, which readers would drop as a byte order
/// mark. COPY reads the same value either way.
class first_value_guard final : public byte_sink {
 public:
  first_value_guard(byte_sink& sink, const format_options& options)
      : sink_(sink), options_(options), is_at_start_(!options.spreadsheet) {}

  void write(std::string_view bytes) override {
    if (!bytes.empty() && std::exchange(is_at_start_, false) && bytes.starts_with(utf8_mark)) {
      is_in_quotes_ = options_.format == file_format::csv;
      sink_.write(std::string{is_in_quotes_ ? quote_ : '\\'});
    }
    if (is_in_quotes_) bytes = write_quoted(bytes);
    sink_.write(bytes);
  }

 private:
  // Returns what follows the field.
  std::string_view write_quoted(std::string_view bytes) {
    const std::size_t end =
        bytes.find_first_of(std::string{options_.delimiter.value_or(','), '\n'});
    const std::string_view field = bytes.substr(0, end);
    std::string quoted;
    for (const char byte : field) quoted.append(byte == options_.escape ? 2 : 1, byte);
    is_in_quotes_ = end == std::string_view::npos;
    sink_.write(is_in_quotes_ ? quoted : quoted + quote_);
    return bytes.substr(field.size());
  }

  byte_sink& sink_;
  const format_options& options_;
  char quote_ = options_.quote.value_or('"');
  bool is_at_start_;
  bool is_in_quotes_ = false;
};

}  // namespace pgflume::transfer
