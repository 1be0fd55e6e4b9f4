#include "format/text_encoder.hpp"

#include <algorithm>
#include <cstdint>

namespace pgflume::format {

text_encoder::text_encoder(byte_sink& sink, text_escaper escaper, std::size_t capacity)
    : sink_(sink),
      escaper_(escaper),
      buffer_(capacity),
      out_(buffer_.data()),
      out_end_(buffer_.data() + capacity) {}

void text_encoder::flush() {
  const std::string_view text{buffer_.data(), buffer_.size() - room()};
  // Emptied first, so that a sink that throws is never given the same bytes again.
  out_ = buffer_.data();
  if (!text.empty()) sink_.write(text);
}

void text_encoder::write_with_flushes(const char* in, const char* end) {
  while (in != end) {
    if (room_for(detail::message_size(in)) > buffer_.size()) {
      in = write_large_row(in);
    } else {
      flush();
    }
    in = write_what_fits(in, end);
  }
}

const char* text_encoder::write_large_row(const char* message) {
  const char* const row_end = message + detail::message_size(message);
  const char* in = message + detail::row_header_size;
  while (in != row_end) {
    const auto length = detail::load_big_endian<std::int32_t>(in);
    in += sizeof length;
    if (length < 0) {
      append(text_null);
    } else {
      write_in_parts(in, in + length);
      in += length;
    }
    if (in != row_end) append({&text_delimiter, 1});
  }
  append("\n");
  return row_end;
}

void text_encoder::write_in_parts(const char* in, const char* field_end) {
  const std::size_t largest_part = (buffer_.size() - room_for(0)) / 2;
  while (in != field_end) {
    const std::size_t part = std::min(static_cast<std::size_t>(field_end - in), largest_part);
    if (room_for(part) > room()) flush();
    const cursor reached = escaper_.write_part({in, out_}, in + part, field_end);
    in = reached.in;
    out_ = reached.out;
  }
}

void text_encoder::append(std::string_view bytes) {
  if (bytes.size() > room()) flush();
  out_ = std::copy(bytes.begin(), bytes.end(), out_);
}

}  // namespace pgflume::format
