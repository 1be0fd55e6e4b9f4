#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

#include <pgflume/byte_sink.hpp>

#include "format/text_escaper.hpp"

namespace pgflume::format {

/// Turns DataRow messages into COPY text in a buffer of fixed size, which it empties into a sink.
class text_encoder {
 public:
  /// Large enough to make system calls rare, small enough to stay in the CPU's cache.
  static constexpr std::size_t default_capacity = std::size_t{128} << 10;

  /// The capacity must be at least `room_for(1)`.
  text_encoder(byte_sink& sink, text_escaper escaper, std::size_t capacity = default_capacity);
  text_encoder(const text_encoder&) = delete;
  text_encoder& operator=(const text_encoder&) = delete;

  /// Takes whole, validated messages, followed by `detail::row_padding` bytes.
  void write(std::string_view messages) {
    const char* const end = messages.data() + messages.size();
    const char* const rest = write_what_fits(messages.data(), end);
    if (rest != end) [[unlikely]] {
      write_with_flushes(rest, end);
    }
  }

  void flush();

 private:
  const char* write_what_fits(const char* in, const char* end) noexcept {
    const cursor reached = escaper_.write_rows({in, out_}, end, out_end_);
    out_ = reached.out;
    return reached.in;
  }
  void write_with_flushes(const char* in, const char* end);
  const char* write_large_row(const char* message);
  void write_in_parts(const char* in, const char* field_end);
  void append(std::string_view bytes);
  std::size_t room() const noexcept { return static_cast<std::size_t>(out_end_ - out_); }

  byte_sink& sink_;
  text_escaper escaper_;
  std::vector<char> buffer_;
  char* out_;
  const char* out_end_;
};

}  // namespace pgflume::format
