// Highway includes this file once for each instruction set.

#include <array>
#include <cstdint>
#include <string_view>

#include "format/write/text_escaper.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/write/vector_escaper.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

#include "format/vector_fields.hpp"

HWY_BEFORE_NAMESPACE();
namespace pgflume::format::HWY_NAMESPACE {
namespace {

constexpr std::size_t null_length = UINT32_MAX;

// Returns null for a value that cannot be rendered.
template <syntax Syntax>
HWY_NOINLINE char* write_general(const line_style& style, const column_style& column,
                                 std::string_view value, char* out) {
  if (column.path == column_path::hex) return write_hex_value(style, value, out);
  std::array<char, render_room + detail::row_padding> text{};
  if (column.render != nullptr) {
    const char* const end = column.render(value, text.data());
    if (end == nullptr) return nullptr;
    value = {text.data(), end};
  }
  const marks special = marks_of(style);
  if constexpr (Syntax != syntax::csv) {
    return write_escaped<Syntax>(special, value.data(), value.size(), out);
  } else {
    const bool guarded = needs_formula_guard(column.guarded, value);
    if (!guarded && !is_quoted_anyway(style, column, value)) {
      return write_csv(special, value.data(), value.size(), out);
    }
    *out++ = special.quote;
    if (guarded) *out++ = formula_guard;
    return finish_quoted(special, value.data(), value.size(), out);
  }
}

template <syntax Syntax>
// NOLINTNEXTLINE(*-cognitive-complexity): the hot loop, most of whose branches fold away
HWY_NOINLINE cursor write_rows_as(const line_style& style, cursor at, const char* in_end,
                                  const char* out_end) {
  constexpr bool is_plain = Syntax == syntax::plain_text;
  const marks special = is_plain ? marks{} : marks_of(style);
  const std::string_view null = is_plain ? std::string_view{"\\N"} : style.null;
  const std::size_t extra_room = is_plain ? 0 : style.extra_room;
  const column_style* const first_column = style.columns.data();
  while (at.in != in_end) {
    const std::size_t size = detail::message_size(at.in);
    const auto room = static_cast<std::size_t>(out_end - at.out);
    if (HWY_UNLIKELY(room_for(size) + extra_room > room)) break;
    const char* const row_end = at.in + size;
    const char* in = at.in + detail::row_header_size;
    char* out = at.out;
    // The newline replaces the last delimiter, which a row of no columns lacks.
    if (HWY_UNLIKELY(in == row_end)) ++out;
    for (const column_style* column = first_column; in != row_end; column += is_plain ? 0 : 1) {
      const std::size_t length = detail::load_big_endian<std::uint32_t>(in);
      in += sizeof(std::uint32_t);
      if (HWY_UNLIKELY(length == null_length)) {
        for (const char byte : null) *out++ = byte;
        *out++ = special.delimiter;
        continue;
      }
      if (Syntax != syntax::csv && (is_plain || column->path == column_path::text)) {
        out = write_escaped<Syntax>(special, in, length, out);
      } else if (column->path == column_path::text && length != null.size()) {
        out = write_csv(special, in, length, out);
      } else {
        out = HWY_LIKELY(column->path == column_path::rendered)
                  ? column->render({in, length}, out)
                  : write_general<Syntax>(style, *column, {in, length}, out);
        if (HWY_UNLIKELY(out == nullptr)) return at;
      }
      in += length;
      *out++ = special.delimiter;
    }
    out[-1] = '\n';
    at = {in, out};
  }
  return at;
}

cursor write_rows(const line_style& style, cursor at, const char* in_end,
                  const char* out_end) noexcept {
  if (style.is_plain) return write_rows_as<syntax::plain_text>(style, at, in_end, out_end);
  return style.csv ? write_rows_as<syntax::csv>(style, at, in_end, out_end)
                   : write_rows_as<syntax::text>(style, at, in_end, out_end);
}

cursor write_part(const line_style& style, cursor at, const char* stop,
                  const char* /*field_end*/) noexcept {
  const auto size = static_cast<std::size_t>(stop - at.in);
  return {stop, style.csv ? write_escaped<syntax::csv>(marks_of(style), at.in, size, at.out)
                          : write_escaped<syntax::text>(marks_of(style), at.in, size, at.out)};
}

bool needs_quotes(const line_style& style, std::string_view value) noexcept {
  const marks special = marks_of(style);
  for (std::size_t at = 0; at < value.size(); at += block_size()) {
    const std::uint32_t bits = quoting_bits(special, load_block(value.data() + at));
    if (first_bits(bits, HWY_MIN(value.size() - at, block_size())) != 0) return true;
  }
  return false;
}

}  // namespace

text_escaper this_target() {
  // Emulated vectors are slower than a plain loop.
  constexpr bool is_emulated = (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) != 0;
  text_escaper escaper = is_emulated ? scalar_escaper("UTF8")
                                     : text_escaper{nullptr, write_rows, write_part, needs_quotes};
  escaper.name = hwy::TargetName(HWY_TARGET);
  return escaper;
}

}  // namespace pgflume::format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgflume::format {

HWY_EXPORT(this_target);

text_escaper vector_escaper() noexcept { return HWY_DYNAMIC_DISPATCH(this_target)(); }

}  // namespace pgflume::format
#endif
