// Highway includes this file once for each instruction set.

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>

#include "format/text_escaper.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "format/vector_escaper.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace pgflume::format::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

// No wider than the padding, so that a load anywhere in a row is safe.
using block_tag = hn::CappedTag<std::int8_t, detail::row_padding>;

constexpr std::size_t null_length = UINT32_MAX;

HWY_INLINE auto copy_block(const char* in, char* out) {
  const auto block = hn::LoadU(block_tag{}, reinterpret_cast<const std::int8_t*>(in));
  hn::StoreU(block, block_tag{}, reinterpret_cast<std::int8_t*>(out));
  return block;
}

// Copies a block and gives a bit for each of its bytes that needs an escape.
HWY_INLINE std::uint32_t copy_and_scan(const char* in, char* out) {
  const block_tag tag;
  const auto block = copy_block(in, out);
  // Moving \b to the lowest signed value lets one comparison find \b to \r.
  const auto shifted = hn::Add(block, hn::Set(tag, 128 - '\b'));
  const auto is_control = hn::Lt(shifted, hn::Set(tag, -128 + ('\r' - '\b' + 1)));
  const auto is_backslash = hn::Eq(block, hn::Set(tag, '\\'));

  std::array<std::uint8_t, 8> bytes{};
  const std::size_t stored = hn::StoreMaskBits(tag, hn::Or(is_control, is_backslash), bytes.data());
  std::uint32_t bits = 0;
  std::memcpy(&bits, bytes.data(), stored);
  return std::endian::native == std::endian::little ? bits : __builtin_bswap32(bits);
}

// Repairs a copied block: each escape moves the rest of it along by one. Returns where the block
// would now start, had the escapes all come first.
HWY_INLINE char* insert_escapes(const char* in, char* out, std::uint32_t bits) {
  do {
    const int at = std::countr_zero(bits);
    out[at] = '\\';
    ++out;
    out[at] = escape_letters[static_cast<unsigned char>(in[at])];
    copy_block(in + at + 1, out + at + 1);
    bits &= bits - 1;
  } while (bits != 0);
  return out;
}

// The block runs past the field. What follows overwrites the excess.
HWY_INLINE char* write_last_block(const char* in, std::size_t size, char* out) {
  const auto bits =
      static_cast<std::uint32_t>(copy_and_scan(in, out) & ((std::uint64_t{1} << size) - 1));
  if (HWY_UNLIKELY(bits != 0)) out = insert_escapes(in, out, bits);
  return out + size;
}

HWY_INLINE char* write_field(const char* in, std::size_t size, char* out) {
  const std::size_t block_size = hn::Lanes(block_tag{});
  for (; size > block_size; size -= block_size) {
    const std::uint32_t bits = copy_and_scan(in, out);
    if (HWY_UNLIKELY(bits != 0)) out = insert_escapes(in, out, bits);
    in += block_size;
    out += block_size;
  }
  return write_last_block(in, size, out);
}

cursor write_part(cursor at, const char* stop, const char* /*field_end*/) noexcept {
  return {stop, write_field(at.in, static_cast<std::size_t>(stop - at.in), at.out)};
}

cursor write_rows(cursor at, const char* in_end, const char* out_end) noexcept {
  const char* in = at.in;
  char* out = at.out;
  while (in != in_end) {
    const std::size_t size = detail::message_size(in);
    if (HWY_UNLIKELY(room_for(size) > static_cast<std::size_t>(out_end - out))) break;
    const char* const row_end = in + size;
    in += detail::row_header_size;
    // The newline replaces the last delimiter, which a row of no columns lacks.
    if (HWY_UNLIKELY(in == row_end)) ++out;
    while (in != row_end) {
      const std::size_t length = detail::load_big_endian<std::uint32_t>(in);
      in += sizeof(std::uint32_t);
      if (HWY_LIKELY(length != null_length)) {
        out = write_field(in, length, out);
        in += length;
      } else {
        std::memcpy(out, text_null.data(), text_null.size());
        out += text_null.size();
      }
      *out++ = text_delimiter;
    }
    out[-1] = '\n';
  }
  return {in, out};
}

}  // namespace

text_escaper this_target() {
  // Emulated vectors are slower than a plain loop.
  constexpr bool is_emulated = (HWY_TARGET & (HWY_SCALAR | HWY_EMU128)) != 0;
  text_escaper escaper =
      is_emulated ? scalar_escaper("UTF8") : text_escaper{nullptr, write_rows, write_part};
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
