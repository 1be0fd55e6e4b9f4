// The loops that use vector instructions: marking the bytes that shape an input, and escaping an
// output. Highway includes this file once for each instruction set.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "format/read/byte_marks.hpp"
#include "format/write/text_escaper.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/vector_loops.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgflume::format::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

enum class syntax { plain_text, text, csv };

/// A style's special bytes. As a local copy they stay in registers, whatever the output may alias.
struct marks {
  char delimiter = '\t';
  char quote = '"';
  char escape = '\\';
  const char* escapes = text_escapes.data();
};

HWY_INLINE marks marks_of(const line_style& style) {
  return {style.delimiter, style.quote, style.escape, style.escapes.data()};
}

// No wider than the padding, so that a load anywhere in a row is safe.
using block_tag = hn::CappedTag<std::int8_t, detail::row_padding>;
using block = hn::Vec<block_tag>;

HWY_INLINE std::size_t block_size() { return hn::Lanes(block_tag{}); }

HWY_INLINE block load_block(const char* in) {
  return hn::LoadU(block_tag{}, reinterpret_cast<const std::int8_t*>(in));
}

HWY_INLINE block copy_block(const char* in, char* out) {
  const block bytes = load_block(in);
  hn::StoreU(bytes, block_tag{}, reinterpret_cast<std::int8_t*>(out));
  return bytes;
}

HWY_INLINE auto equal(block bytes, char byte) {
  return hn::Eq(bytes, hn::Set(block_tag{}, static_cast<std::int8_t>(byte)));
}

HWY_INLINE std::uint32_t bits_of(hn::Mask<block_tag> mask) {
  std::array<std::uint8_t, 8> bytes{};
  const std::size_t stored = hn::StoreMaskBits(block_tag{}, mask, bytes.data());
  std::uint32_t bits = 0;
  std::memcpy(&bits, bytes.data(), stored);
  return std::endian::native == std::endian::little ? bits : __builtin_bswap32(bits);
}

HWY_INLINE std::uint32_t first_bits(std::uint32_t bits, std::size_t count) {
  return static_cast<std::uint32_t>(bits & ((std::uint64_t{1} << count) - 1));
}

void mark_bytes(std::string_view text, special_bytes special, std::uint64_t* words) noexcept {
  for (std::size_t start = 0; start <= text.size(); start += 64) {
    std::uint64_t word = 0;
    for (std::size_t at = 0; at < 64; at += block_size()) {
      const block bytes = load_block(text.data() + start + at);
      const auto breaks = hn::Or(equal(bytes, '\n'), equal(bytes, '\r'));
      const auto quoting = hn::Or(equal(bytes, special[1]), equal(bytes, special[2]));
      word |= std::uint64_t{bits_of(hn::Or(hn::Or(breaks, quoting), equal(bytes, special[0])))}
              << at;
    }
    *words++ = word;
  }
}

/// A bit for each byte that makes CSV quote its value.
HWY_INLINE std::uint32_t quoting_bits(marks special, block bytes) {
  return bits_of(hn::Or(hn::Or(equal(bytes, special.delimiter), equal(bytes, special.quote)),
                        hn::Or(equal(bytes, '\n'), equal(bytes, '\r'))));
}

/// A bit for each byte that needs an escape.
template <syntax Syntax>
HWY_INLINE std::uint32_t escape_bits(marks special, block bytes) {
  if constexpr (Syntax == syntax::csv) {
    return bits_of(hn::Or(equal(bytes, special.quote), equal(bytes, special.escape)));
  } else {
    const block_tag tag;
    // Moving \b to the lowest signed value lets one comparison find \b to \r.
    const auto shifted = hn::Add(bytes, hn::Set(tag, 128 - '\b'));
    const auto is_control = hn::Lt(shifted, hn::Set(tag, -128 + ('\r' - '\b' + 1)));
    const auto always = hn::Or(is_control, equal(bytes, '\\'));
    if constexpr (Syntax == syntax::plain_text) return bits_of(always);
    return bits_of(hn::Or(always, equal(bytes, special.delimiter)));
  }
}

/// Repairs a copied block: each escape moves the rest of it along by one. Returns where the block
/// would now start, had the escapes all come first.
HWY_INLINE char* insert_escapes(marks special, const char* in, char* out, std::uint32_t bits) {
  do {
    const int at = std::countr_zero(bits);
    out[at] = special.escape;
    ++out;
    out[at] = special.escapes[static_cast<unsigned char>(in[at])];
    copy_block(in + at + 1, out + at + 1);
    bits &= bits - 1;
  } while (bits != 0);
  return out;
}

template <syntax Syntax>
HWY_INLINE char* write_escaped(marks special, const char* in, std::size_t size, char* out) {
  for (; size > block_size(); size -= block_size()) {
    const std::uint32_t bits = escape_bits<Syntax>(special, copy_block(in, out));
    if (HWY_UNLIKELY(bits != 0)) out = insert_escapes(special, in, out, bits);
    in += block_size();
    out += block_size();
  }
  // The last block runs past the field. What follows overwrites the excess.
  const std::uint32_t bits = first_bits(escape_bits<Syntax>(special, copy_block(in, out)), size);
  if (HWY_UNLIKELY(bits != 0)) out = insert_escapes(special, in, out, bits);
  return out + size;
}

/// Writes what follows the opening quote.
HWY_INLINE char* finish_quoted(marks special, const char* in, std::size_t size, char* out) {
  out = write_escaped<syntax::csv>(special, in, size, out);
  *out = special.quote;
  return out + 1;
}

/// Copies the value, and starts again with a quote as soon as it turns out to need one.
HWY_INLINE char* write_csv(marks special, const char* in, std::size_t size, char* out) {
  std::size_t at = 0;
  std::uint32_t bits = quoting_bits(special, copy_block(in, out));
  while (size - at > block_size() && bits == 0) {
    at += block_size();
    bits = quoting_bits(special, copy_block(in + at, out + at));
  }
  if (HWY_LIKELY(first_bits(bits, HWY_MIN(size - at, block_size())) == 0)) return out + size;
  *out = special.quote;
  return finish_quoted(special, in, size, out + 1);
}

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

// Emulated vectors are slower than a plain loop.
constexpr bool is_emulated = (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) != 0;

}  // namespace

byte_marker marker_of_target() { return is_emulated ? scalar_marker("UTF8") : mark_bytes; }

text_escaper escaper_of_target() {
  text_escaper escaper = is_emulated ? scalar_escaper("UTF8")
                                     : text_escaper{nullptr, write_rows, write_part, needs_quotes};
  escaper.name = hwy::TargetName(HWY_TARGET);
  return escaper;
}

}  // namespace pgflume::format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace pgflume::format {

HWY_EXPORT(marker_of_target);
HWY_EXPORT(escaper_of_target);

byte_marker vector_marker() noexcept { return HWY_DYNAMIC_DISPATCH(marker_of_target)(); }

text_escaper vector_escaper() noexcept { return HWY_DYNAMIC_DISPATCH(escaper_of_target)(); }

}  // namespace pgflume::format
#endif
