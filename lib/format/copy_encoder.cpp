// Turns records into the rows of a COPY, in binary or as text.
#include "format/copy_encoder.hpp"

#include <algorithm>
#include <cstring>

#include "types/type_table.hpp"

namespace pgflume::format {
namespace {

using types::put_big_endian;
using types::string_tail;

static_assert(field_padding >= detail::row_padding);

// The compiler copies a fixed number of bytes without calling a function.
constexpr std::size_t short_field = 16;
static_assert(short_field <= field_padding && short_field <= types::conversion_room);

std::size_t total_size(std::span<const input_field> fields) noexcept {
  std::size_t size = 0;
  for (const input_field& field : fields) size += field.size;
  return size;
}

types::type_tree tree_to_send(const table_column& column, file_format format) {
  // A binary field is passed on as text is, and an enum's label is received as a name is.
  if (format == file_format::binary) return {.scalar = detail::oids::text};
  const bool is_enum = column.category == 'E' && column.has_binary_input;
  if (column.tree.shape != types::type_tree::kind::scalar || column.tree.extension != nullptr)
    return column.tree;
  return {.scalar = is_enum ? detail::oids::name : column.type, .modifier = column.modifier};
}

class fields_as_text {
 public:
  std::span<const input_field> of(const record_batch& batch, std::size_t index) {
    const std::span<const input_field> given = batch.fields_of(index);
    fields_.assign(given.begin(), given.end());
    texts_.resize(fields_.size());
    for (std::size_t at = 0; at < fields_.size(); ++at) {
      if (!fields_[at].is_binary) continue;
      std::string& text = texts_[at] = batch.text_of(index, at);
      const auto size = static_cast<std::uint32_t>(text.size());
      fields_[at] = {text.append(field_padding, '\0').data(), size};
    }
    return fields_;
  }

 private:
  std::vector<input_field> fields_;
  std::vector<std::string> texts_;
};

// Frames that follow one another are copied together.
std::size_t append_frames(const record_batch& batch, std::size_t first, std::size_t last,
                          std::string& copy_data) {
  while (first < last) {
    const char* const start = batch.records[first].raw.data();
    const char* end = start;
    for (; first < last && batch.records[first].raw.data() == end; ++first)
      end += batch.records[first].raw.size();
    copy_data.append(start, end);
  }
  return first;
}

}  // namespace

copy_encoder::copy_encoder(const input_layout& layout, const input_settings& settings)
    : zone_(settings.zone),
      escaper_(fastest_escaper(layout.encoding)),
      has_wide_backslash_(layout.encoding == "SHIFT_JIS_2004" &&
                          settings.server_encoding == "UTF8") {
  const bool is_recoded = layout.encoding != settings.server_encoding;
  const types::conversion_rules rules{
      .zone_is_utc = types::is_utc(settings.time_zone),
      .is_utf8 = !is_recoded && layout.encoding == "UTF8",
      .is_recoded = is_recoded,
      .has_array_nulls = settings.has_array_nulls,
      .zone = zone_.get(),
      .has_plain_money = settings.money_sample == input_settings{}.money_sample};
  for (const table_column& column : layout.columns) {
    conversions_.emplace_back(tree_to_send(column, layout.format), rules);
  }
}

bool copy_encoder::can_send_binary() const noexcept {
  return std::ranges::all_of(conversions_, &types::conversion::is_possible);
}

std::size_t copy_encoder::append_binary(const record_batch& batch, std::size_t first,
                                        std::size_t last, std::string& copy_data) const {
  if (batch.is_framed) return append_frames(batch, first, last, copy_data);
  string_tail tail{copy_data};
  for (; first < last; ++first) {
    const std::span<const input_field> fields = batch.fields_of(first);
    const std::size_t start = tail.size();
    // This room is enough for the scalars. A container makes its own.
    const std::size_t room = 2 + total_size(fields) + fields.size() * (4 + types::conversion_room);
    char* out = put_big_endian(static_cast<std::int16_t>(fields.size()), tail.room(room));
    const types::conversion* next = conversions_.data();
    for (const input_field& field : fields) {
      const types::conversion& column = *next++;
      if (field.is_null) {
        out = put_big_endian<std::int32_t>(-1, out);
      } else if (field.is_binary && field.size <= short_field) {
        out = put_big_endian(field.size, out);
        std::memcpy(out, field.data, short_field);
        out += field.size;
      } else if (field.is_binary) {
        out = std::copy_n(field.data, field.size, put_big_endian(field.size, out));
      } else if (column.convert != nullptr) {
        char* const end = column.convert(field.bytes(), column.rules, out + 4);
        if (end != nullptr) put_big_endian(static_cast<std::int32_t>(end - out - 4), out);
        out = end;
      } else {
        tail.commit(out);
        out = column.append_field(field.bytes(), tail) ? tail.room(room) : nullptr;
      }
      if (out == nullptr) {
        tail.cut_to(start);
        return first;
      }
    }
    tail.commit(out);
  }
  return first;
}

void copy_encoder::append_text(const record_batch& batch, std::size_t first, std::size_t last,
                               std::string& copy_data) const {
  string_tail tail{copy_data};
  fields_as_text printed;
  for (; first < last; ++first) {
    const std::span<const input_field> fields =
        batch.typed ? printed.of(batch, first) : batch.fields_of(first);
    char* out = tail.room(room_for(total_size(fields)) + 3 * fields.size() + 1);
    for (const input_field& field : fields) {
      if (field.is_null) {
        *out++ = '\\';
        *out++ = 'N';
      } else if (field.size != 0) {
        out = escape(field.bytes(), out);
      }
      *out++ = '\t';
    }
    if (!fields.empty()) --out;
    *out++ = '\n';
    tail.commit(out);
  }
}

inline char* copy_encoder::escape(std::string_view text, char* out) const noexcept {
  const char* const end = text.data() + text.size();
  cursor at{text.data(), out};
  if (!has_wide_backslash_) return escaper_.write_part(style_, at, end, end).out;
  while (at.in != end) {
    if (std::string_view{at.in, end}.starts_with("\x81\x5f")) *at.out++ = '\\';
    at = escaper_.write_part(style_, at, at.in + 1, end);
  }
  return at.out;
}

}  // namespace pgflume::format
