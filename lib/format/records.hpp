// Defines the batches of records that pass from a load's source to the encoder of its COPY.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/column.hpp>
#include <pgflume/detail/layout.hpp>
#include <pgflume/remedy.hpp>

#include "client/copy_in/table_column.hpp"

namespace pgflume::format {

using client::table_column;
using client::type_shape;

/// Appends an element of an array or a range, or an attribute of a composite, in quotes.
inline void append_quoted(std::string_view text, std::string& out) {
  out += '"';
  for (const char byte : text) {
    if (byte == '"' || byte == '\\') out += '\\';
    out += byte;
  }
  out += '"';
}

/// Appends a value of a CSV record. It is always quoted, so that none passes for NULL.
inline void append_csv(std::string_view text, std::string& out) {
  out += '"';
  for (const char byte : text) out.append(byte == '"' ? 2 : 1, byte);
  out += '"';
}

inline table_column plain_text_column(std::string name) {
  return {
      .name = std::move(name), .type = detail::oids::text, .type_name = "text", .category = 'S'};
}

/// Stands for a field that an expression uses. Its category says nothing about its values.
inline table_column operand_column(std::string name) {
  table_column column = plain_text_column(std::move(name));
  column.category = 'X';
  column.shape.holds_nan = column.is_operand = true;
  return column;
}

/// Tells the user what a reader detected or skipped.
struct reader_note {
  /// One of the codes that docs/errors.md lists.
  const char* code;
  message_text words;
  /// Set where the words hold a line, a count or a value: notes with one topic are alike.
  std::string topic{};
};

using note_handler = std::function<void(const reader_note&)>;

/// This many bytes after any field may be read.
inline constexpr std::size_t field_padding = 64;

/// Resizes, and gives back the memory that a huge record took.
inline void resize_buffer(std::vector<char>& buffer, std::size_t size) {
  constexpr std::size_t slack = std::size_t{1} << 20;
  buffer.reserve(size);
  buffer.resize(size);
  if (buffer.capacity() > size + slack) buffer.shrink_to_fit();
}

/// Fills the block with the bytes and `field_padding` zeros, and gives their start.
inline const char* store_padded(std::string_view bytes, std::vector<char>& block) {
  resize_buffer(block, bytes.size() + field_padding);
  std::fill_n(std::copy(bytes.begin(), bytes.end(), block.begin()), field_padding, '\0');
  return block.data();
}

/// A value with its quotes and escapes undone.
struct input_field {
  const char* data = nullptr;
  std::uint32_t size = 0;
  bool is_null = false;
  /// The record does not mention the column at all. `is_null` is set too.
  bool is_absent = false;
  /// In the server's binary form, among fields that are text. See `typed_rows`.
  bool is_binary = false;

  std::string_view bytes() const noexcept { return {data, size}; }
};

struct input_record {
  /// The line on which the record starts, from 1. In an input without lines, the record's number.
  std::uint64_t line = 0;
  /// The record as it was read, with any line ending. For typed rows, it may be their frame.
  std::string_view raw{};
};

/// A record that cannot be loaded.
struct record_fault {
  /// The record's position in its batch.
  std::size_t index = 0;
  /// The cause, the column and the value, and the option that settles it. Not the line.
  message_text reason;
};

/// What lies behind a batch of Arrow's rows, which have no text until it is asked for.
class typed_rows {
 public:
  virtual ~typed_rows() = default;
  /// Text that gives the same value as a binary field does.
  virtual std::string text_of(std::uint64_t line, std::size_t column) const = 0;
  /// The row as a line of CSV.
  virtual std::string record_at(std::uint64_t line) const = 0;
};

/// Some whole records. It owns all that its views point to, also after a move, and may be reused.
struct record_batch {
  std::span<const input_field> fields_of(std::size_t index) const {
    if (!lacks_fields()) return {fields.data() + index * width, width};
    if (late_fields.empty()) split_frames(late_fields);
    return {late_fields.data() + index * width, width};
  }
  /// A framed batch may leave `fields` empty, since most loads never look at them.
  bool lacks_fields() const noexcept { return is_framed && fields.empty(); }
  /// For code that changes `fields`, after which the frames no longer count.
  void unframe() {
    if (lacks_fields()) split_frames(fields);
    is_framed = false;
  }
  void split_frames(std::vector<input_field>& into) const {
    into.reserve(records.size() * width);
    for (const input_record& record : records) {
      const char* in = record.raw.data() + 2;
      for (std::size_t at = 0; at < width; ++at) {
        const auto length = detail::load_big_endian<std::int32_t>(in);
        const auto size = static_cast<std::uint32_t>(std::max(length, 0));
        into.push_back({in + 4, size, length < 0, false, length >= 0 && typed != nullptr});
        in += 4 + size;
      }
    }
  }
  /// The text of a field, which must not be NULL.
  std::string text_of(std::size_t index, std::size_t column) const {
    const input_field& field = fields_of(index)[column];
    return field.is_binary ? typed->text_of(records[index].line, column)
                           : std::string{field.bytes()};
  }
  /// The record's own bytes, or a line of CSV for a typed row.
  std::string as_written(const input_record& record) const {
    return typed ? typed->record_at(record.line) : std::string{record.raw};
  }

  std::vector<input_record> records;
  /// `width` for each record, in the order of the loaded columns. Those of a faulty one are NULL.
  std::vector<input_field> fields;
  std::size_t width = 0;
  /// In order of index.
  std::vector<record_fault> faults;
  std::vector<std::vector<char>> storage;
  /// More storage, for rows that a writer of C++ values has framed, and handed over whole.
  std::string frames;
  std::shared_ptr<const typed_rows> typed;
  /// The share of the memory that `typed` holds.
  std::size_t typed_bytes = 0;
  /// Each record's raw bytes are its fields as a row of binary COPY, and are sent as they are.
  bool is_framed = false;
  /// The fields of a batch that lacks them, once they have been asked for.
  mutable std::vector<input_field> late_fields;
};

}  // namespace pgflume::format
