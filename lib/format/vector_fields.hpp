// Escaping and quoting one field. Highway includes this file once for each instruction set.
#if defined(PGFLUME_VECTOR_FIELDS) == defined(HWY_TARGET_TOGGLE)
#ifdef PGFLUME_VECTOR_FIELDS
#undef PGFLUME_VECTOR_FIELDS
#else
#define PGFLUME_VECTOR_FIELDS
#endif

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include <hwy/highway.h>

#include "format/write/text_escaper.hpp"

HWY_BEFORE_NAMESPACE();
namespace pgflume::format::HWY_NAMESPACE {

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

}  // namespace pgflume::format::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
