#include "format/copy_encoder.hpp"

#include <algorithm>

#include "types/type_table.hpp"

namespace pgflume::format {
namespace {

using types::put_big_endian;

static_assert(field_padding >= detail::row_padding);

// Lets a string be appended to through a pointer. It keeps only what was committed.
class string_tail {
 public:
  explicit string_tail(std::string& text) noexcept : text_(text), size_(text.size()) {}
  string_tail(const string_tail&) = delete;
  string_tail& operator=(const string_tail&) = delete;
  ~string_tail() { text_.resize(size_); }

  char* room(std::size_t size) {
    constexpr std::size_t step = 8192;
    if (text_.size() - size_ < size) text_.resize(size_ + size + step);
    return text_.data() + size_;
  }
  void commit(const char* end) noexcept { size_ = static_cast<std::size_t>(end - text_.data()); }

 private:
  std::string& text_;
  std::size_t size_;
};

std::size_t total_size(std::span<const input_field> fields) noexcept {
  std::size_t size = 0;
  for (const input_field& field : fields) size += field.size;
  return size;
}

}  // namespace

copy_encoder::copy_encoder(const input_layout& layout, const input_settings& settings)
    : escaper_(fastest_escaper(layout.encoding)),
      has_wide_backslash_(layout.encoding == "SHIFT_JIS_2004" &&
                          settings.server_encoding == "UTF8") {
  const bool is_recoded = layout.encoding != settings.server_encoding;
  for (const table_column& column : layout.columns) {
    oid type = column.type;
    // An enum's label is received as a name is, and a binary field is passed on as text is.
    if (column.category == 'E' && column.has_binary_input) type = detail::oids::name;
    if (layout.format == file_format::binary) type = detail::oids::text;
    const types::type_forms& forms = types::row_of(type).forms;
    conversions_.push_back({column.modifier >= 4 ? forms.convert_within_limit : forms.convert,
                            {.modifier = column.modifier,
                             .zone_is_utc = types::is_utc(settings.time_zone),
                             .has_infinite_numerics = settings.server_version >= 140'000,
                             .is_utf8 = !is_recoded && layout.encoding == "UTF8",
                             .is_recoded = is_recoded}});
  }
}

bool copy_encoder::can_send_binary() const noexcept {
  return std::ranges::count(conversions_, nullptr, &conversion::convert) == 0;
}

std::size_t copy_encoder::append_binary(const record_batch& batch, std::size_t first,
                                        std::size_t last, std::string& copy_data) const {
  string_tail tail{copy_data};
  for (; first < last; ++first) {
    const std::span<const input_field> fields = batch.fields_of(first);
    char* out = tail.room(2 + total_size(fields) + fields.size() * (4 + types::conversion_room));
    out = put_big_endian(static_cast<std::int16_t>(fields.size()), out);
    const conversion* column = conversions_.data();
    for (const input_field& field : fields) {
      const auto& [convert, rules] = *column++;
      if (field.is_null) {
        out = put_big_endian<std::int32_t>(-1, out);
        continue;
      }
      char* const value = out + 4;
      char* const end = convert == nullptr ? nullptr : convert(field.bytes(), rules, value);
      if (end == nullptr) return first;
      put_big_endian(static_cast<std::int32_t>(end - value), out);
      out = end;
    }
    tail.commit(out);
  }
  return first;
}

void copy_encoder::append_text(const record_batch& batch, std::size_t first, std::size_t last,
                               std::string& copy_data) const {
  string_tail tail{copy_data};
  for (; first < last; ++first) {
    const std::span<const input_field> fields = batch.fields_of(first);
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
