#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/codec.hpp>
#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/oids.hpp>

namespace pgflume::detail {

template <class T>
concept reads_text_of_type = requires(std::string_view text, oid type) {
  { codec<T>::from_text(text, type) } -> std::convertible_to<T>;
};

template <class T>
concept reads_text = reads_text_of_type<T> || requires(std::string_view text) {
  { codec<T>::from_text(text) } -> std::convertible_to<T>;
};

template <class T>
concept reads_binary = requires(std::string_view bytes, oid type) {
  { codec<T>::from_binary(bytes, type) } -> std::convertible_to<T>;
};

template <class T>
concept checks_type_on_object = requires(codec<T>& object, oid type) {
  object.accepts(type);
};

/// Whether the type's binary form is its text, after a version byte in the case of jsonb.
constexpr bool binary_holds_text(oid type) noexcept {
  return type == oids::text || type == oids::varchar || type == oids::bpchar ||
         type == oids::name || type == oids::unknown || type == oids::json || type == oids::jsonb;
}

PGFLUME_API std::string_view text_of_jsonb(std::string_view bytes);

/// Throws the `value_error` for a binary value of the wrong length.
[[noreturn]] PGFLUME_API void refuse_binary_size(std::size_t size);

/// The `T` in the compiler's description of a function template.
PGFLUME_API std::string template_argument_in(std::string_view signature);

template <class T>
const char* signature_naming() noexcept {
  return __PRETTY_FUNCTION__;
}

/// Where a value's bytes come from. For an array's element, the type is the element's.
struct value_source {
  oid type;
  wire_format format;
  const column* origin;

  static value_source of(const column& origin) noexcept {
    return {origin.type_oid(), origin.format(), &origin};
  }
};

/// A codec's reading half, with its defaults filled in. Optionals and containers specialise this.
template <class T>
struct decoder {};

template <reads_text T>
struct decoder<T> {
  static constexpr bool borrows = [] {
    if constexpr (requires { codec<T>::borrows; }) return codec<T>::borrows;
    return false;
  }();

  static constexpr wire_format format = [] {
    if constexpr (requires { codec<T>::preferred_format; }) return codec<T>::preferred_format;
    return reads_binary<T> ? wire_format::binary : wire_format::text;
  }();

  /// Of the array that it reads.
  static constexpr std::size_t dimensions = 0;
  static constexpr bool has_binary = reads_binary<T>;
  /// No setting of the session rounds the text, or changes its style.
  static constexpr bool has_exact_text =
      format == wire_format::text || std::integral<T> || requires {
    codec<T>::has_exact_text;
  };
  static constexpr bool checks_type = requires(oid type) { codec<T>::accepts(type); };
  /// It must know what a user-defined type is made of.
  static constexpr bool needs_user_types = false;

  static std::string name() {
    if constexpr (requires { std::string{codec<T>::name}; }) {
      return std::string{codec<T>::name};
    } else {
      return template_argument_in(signature_naming<T>());
    }
  }

  static bool accepts(const value_source& source) {
    static_assert(checks_type || !checks_type_on_object<T>,
                  "pgflume: a codec's accepts() must be static, or it would never be asked");
    if constexpr (checks_type) {
      if (!codec<T>::accepts(source.type)) return false;
    }
    return source.format == wire_format::text || reads_binary<T> || binary_holds_text(source.type);
  }

  [[gnu::always_inline]] static T decode(std::string_view bytes, const value_source& source) {
    if constexpr (reads_binary<T>) {
      if (source.format == wire_format::binary) [[likely]] {
        return codec<T>::from_binary(bytes, source.type);
      }
    } else if (source.type == oids::jsonb && source.format == wire_format::binary) [[unlikely]] {
      bytes = text_of_jsonb(bytes);
    }
    if constexpr (reads_text_of_type<T>) {
      return codec<T>::from_text(bytes, source.type);
    } else {
      return codec<T>::from_text(bytes);
    }
  }
};

/// What the decoders of arrays, ranges and composites have in common.
template <wire_format Format>
struct container_decoder {
  static constexpr bool borrows = false;
  static constexpr wire_format format = Format;
  static constexpr std::size_t dimensions = 0;
  static constexpr bool has_binary = Format == wire_format::binary;
  static constexpr bool has_exact_text = Format == wire_format::text;
  static constexpr bool checks_type = true;
  static constexpr bool needs_user_types = true;
};

enum class container { array, range, multirange };

/// Where its elements or bounds come from, under any domains. The type is 0 if the source is no
/// such container. Without the catalog, a user-defined array's own OID stands for that of its
/// elements, which no built-in codec but a string's accepts.
PGFLUME_API value_source parts_of(const value_source& whole, container kind) noexcept;

template <class T>
concept readable = requires {
  decoder<T>::format;
};

template <class T>
concept holds_null = requires {
  decoder<T>::null();
};

}  // namespace pgflume::detail
