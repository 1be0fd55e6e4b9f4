#include "format/write/failed_ending.hpp"

#include <exception>

#include "base/copy_format.hpp"

namespace pgflume::format {

// A write can fail after any byte, so each part works whatever came before it.
std::string failed_ending(const format_options& options, bool is_stream_empty) {
  std::string ending;
  // The server skips a header line without parsing it, even one whose quote is never closed.
  if (is_stream_empty) ending.append(failed_dump_words).append("\n");
  // In CSV this opens a field that never ends. In text it uses up a backslash that was cut from its
  // letter. In JSON it starts a bad string, and in binary a count of more fields than a row holds.
  const char quote = options.quote.value_or('"');
  ending += quote;
  // A corrupt end-of-data marker for text, and a bare carriage return if the quote closed a field.
  ending.append("\\. \r").append(failed_dump_words);
  // The words may close the quote in their turn.
  if (failed_dump_words.find(quote) != std::string_view::npos) ending += "\r\r";
  return ending + '\n';
}

guarded_stream::guarded_stream(byte_sink& sink, const format_options& options)
    : sink_(sink),
      ending_(failed_ending(options, false)),
      ending_if_empty_(failed_ending(options, true)),
      exceptions_at_start_(std::uncaught_exceptions()) {}

guarded_stream::~guarded_stream() {
  if (is_finished() || !needs_ending_ || std::uncaught_exceptions() <= exceptions_at_start_) return;
  sink_.abandon(is_empty_ ? ending_if_empty_ : ending_);
}

}  // namespace pgflume::format
