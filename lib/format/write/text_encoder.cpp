#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/detail/oids.hpp>
#include <pgflume/error.hpp>

#include "base/encodings.hpp"
#include "format/write/text_escaper.hpp"

namespace pgflume::format {
namespace {

class text_encoder final : public encoder {
 public:
  text_encoder(byte_sink& sink, output_layout layout, text_escaper escaper, std::size_t capacity)
      : sink_(sink),
        layout_(std::move(layout)),
        style_(make_line_style(layout_)),
        escaper_(escaper),
        buffer_(capacity + std::min(style_.extra_room, 4 * capacity)),
        out_(buffer_.data()),
        out_end_(buffer_.data() + buffer_.size()) {}

  void write_header() override {
    const bool spreadsheet = layout_.options.spreadsheet;
    if (spreadsheet) append(utf8_mark);
    if (!layout_.options.header) return;
    const column_style names{.guarded =
                                 spreadsheet ? guarded_values::formulas : guarded_values::none};
    for (const output_column& column : layout_.columns) {
      if (&column != layout_.columns.data()) append({&style_.delimiter, 1});
      const std::string padded = column.name + std::string(detail::row_padding, '\0');
      write_value(names, {padded.data(), column.name.size()});
    }
    append("\n");
  }

  void write(std::string_view messages, std::uint64_t first_row) override {
    const char* const end = messages.data() + messages.size();
    for (const char* in = messages.data(); in != end;) {
      const cursor reached = escaper_.write_rows(style_, {in, out_}, end, out_end_);
      in = reached.in;
      out_ = reached.out;
      if (in == end) return;
      const std::size_t size = detail::message_size(in);
      const std::size_t needed = room_for(size) + style_.extra_room;
      if (needed > room() && needed <= buffer_.size()) {
        flush();
      } else {
        if (const auto column = write_by_fields(in))
          refuse(messages.data(), in, first_row, *column);
        in += size;
      }
    }
  }

  void flush() override {
    const std::string_view text{buffer_.data(), buffer_.size() - room()};
    // Emptied first, so that a sink that throws is never given the same bytes again.
    out_ = buffer_.data();
    if (!text.empty()) sink_.write(text);
  }

 private:
  // For a row of any size. Stops at a value that cannot be rendered, and gives its column.
  std::optional<std::size_t> write_by_fields(const char* message) {
    const char* const row_end = message + detail::message_size(message);
    const char* in = message + detail::row_header_size;
    std::array<char, render_room + detail::row_padding> text{};
    for (std::size_t at = 0; in != row_end; ++at) {
      if (at != 0) append({&style_.delimiter, 1});
      const auto length = detail::load_big_endian<std::int32_t>(in);
      in += sizeof length;
      if (length < 0) {
        append(style_.null);
        continue;
      }
      const column_style column = style_.column(at);
      std::string_view value{in, in + length};
      in += length;
      if (column.render != nullptr) {
        const char* const end = column.render(value, text.data());
        if (end == nullptr) return at;
        value = {text.data(), end};
      }
      column.path == column_path::hex ? write_as_hex(value) : write_value(column, value);
    }
    append("\n");
    return std::nullopt;
  }

  void write_value(const column_style& column, std::string_view value) {
    if (!style_.csv) return write_escaped(value);
    const bool guarded = needs_formula_guard(column.guarded, value);
    if (!guarded && !is_quoted_anyway(style_, column, value) &&
        !escaper_.needs_quotes(style_, value)) {
      return append(value);
    }
    append({&style_.quote, 1});
    if (guarded) append({&formula_guard, 1});
    write_escaped(value);
    append({&style_.quote, 1});
  }

  void write_escaped(std::string_view value) {
    const std::size_t largest_part = (buffer_.size() - room_for(0)) / 2;
    const char* const end = value.data() + value.size();
    for (const char* in = value.data(); in != end;) {
      const std::size_t part = std::min(static_cast<std::size_t>(end - in), largest_part);
      if (room_for(part) > room()) flush();
      const cursor reached = escaper_.write_part(style_, {in, out_}, in + part, end);
      in = reached.in;
      out_ = reached.out;
    }
  }

  void write_as_hex(std::string_view bytes) {
    append(style_.hex_prefix());
    while (!bytes.empty()) {
      if (room() < 2) flush();
      const std::string_view part = bytes.substr(0, room() / 2);
      out_ = types::write_hex(part, out_);
      bytes.remove_prefix(part.size());
    }
  }

  void append(std::string_view bytes) {
    while (!bytes.empty()) {
      if (room() == 0) flush();
      const std::size_t part = bytes.copy(out_, room());
      out_ += part;
      bytes.remove_prefix(part);
    }
  }

  [[noreturn]] void refuse(const char* first, const char* message, std::uint64_t first_row,
                           std::size_t column) const {
    std::uint64_t row = first_row;
    for (; first != message; first += detail::message_size(first)) ++row;
    const output_column& origin = layout_.columns[column];
    throw value_error{"cannot write the column \"" + origin.name + "\" of the row at index " +
                      std::to_string(row) + ": its bytes are no " +
                      detail::sql_type_name(origin.type)};
  }

  std::size_t room() const noexcept { return static_cast<std::size_t>(out_end_ - out_); }

  byte_sink& sink_;
  output_layout layout_;
  line_style style_;
  text_escaper escaper_;
  std::vector<char> buffer_;
  char* out_;
  const char* out_end_;
};

}  // namespace

std::unique_ptr<encoder> make_text_encoder(byte_sink& sink, const output_layout& layout,
                                           text_escaper escaper, std::size_t capacity) {
  return std::make_unique<text_encoder>(sink, layout, escaper, capacity);
}

}  // namespace pgflume::format
