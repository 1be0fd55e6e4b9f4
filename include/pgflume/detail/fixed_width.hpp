#pragma once

#include <concepts>
#include <string_view>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/layout.hpp>

namespace pgflume::detail {

/// Throws `value_error`, out of line so that the decoders stay small.
[[noreturn, gnu::cold]] PGFLUME_API void reject(const char* why);

/// A binary field that is one integer.
template <std::integral T>
T read_fixed_width(std::string_view field) {
  if (field.size() != sizeof(T)) refuse_binary_size(field.size());
  return load_big_endian<T>(field.data());
}

}  // namespace pgflume::detail
