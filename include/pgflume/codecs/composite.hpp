#pragma once

// In a field's place, a tuple, a pair or a plain struct is a composite, unless it has a codec.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <pgflume/detail/api.hpp>
#include <pgflume/detail/array_encoder.hpp>
#include <pgflume/detail/decoder.hpp>
#include <pgflume/detail/encoder.hpp>
#include <pgflume/detail/record.hpp>

namespace pgflume::detail {

struct composite_shape {
  std::size_t members;
  /// Empty to go by position.
  std::span<const std::string_view> names;
};

struct attribute {
  /// The type is 0 if it is not known.
  value_source source;
  std::optional<std::string> bytes{};
};

/// One for each member, with no bytes. Nothing if the source is no composite that has this shape.
PGFLUME_API std::optional<std::vector<attribute>> attributes_of(const value_source& source,
                                                                composite_shape shape);
/// The same with the bytes of a value. Throws `value_error`.
PGFLUME_API std::vector<attribute> split_composite(std::string_view bytes,
                                                   const value_source& source,
                                                   composite_shape shape);
[[noreturn]] PGFLUME_API void refuse_attribute(std::size_t member, const attribute& found,
                                               const std::string& wanted);

template <class T>
concept read_as_record = !reads_text<T> && record_like<T>;

template <class T>
concept written_as_record = !writes_text<T> && !plain_text<T> && !sequence<T> && record_like<T>;

template <class... Ts>
constexpr bool are_readable_members(type_list<Ts...> /*members*/) {
  if constexpr ((readable<Ts> && ...)) {
    return sizeof...(Ts) != 0 && !(decoder<Ts>::borrows || ...);
  } else {
    return false;
  }
}

template <class... Ts>
constexpr bool are_writable_members(type_list<Ts...> /*members*/) {
  return sizeof...(Ts) != 0 && (writable<Ts> && ...);
}

template <class Record, class Members>
struct composite_decoder;

/// In binary, since only that gives the types of an anonymous record's fields.
template <class Record, class... Ts>
struct composite_decoder<Record, type_list<Ts...>> : container_decoder<wire_format::binary> {
  static std::string name() { return template_argument_in(signature_naming<Record>()); }

  static bool accepts(const value_source& source) {
    const std::optional<std::vector<attribute>> found = attributes_of(source, shape);
    if (!found) return false;
    const attribute* next = found->data();
    return (suits<Ts>(*next++) && ...);
  }

  static Record decode(std::string_view bytes, const value_source& source) {
    const std::vector<attribute> found = split_composite(bytes, source, shape);
    std::size_t member = 0;
    return Record{take<Ts>(found, member)...};  // Braces evaluate from left to right.
  }

 private:
  static constexpr composite_shape shape{sizeof...(Ts), member_names<Record>};

  template <class T>
  static bool suits(const attribute& found) {
    return found.source.type == 0 || decoder<T>::accepts(found.source);
  }

  template <class T>
  static T take(const std::vector<attribute>& all, std::size_t& member) {
    const attribute& found = all[member++];
    if constexpr (holds_null<T>) {
      if (!found.bytes) return decoder<T>::null();
    }
    value_source source = found.source;
    if (source.type == 0) source.type = presumed_type<T>();
    if (!found.bytes || (found.source.type != 0 && !decoder<T>::accepts(source))) {
      refuse_attribute(member, found, decoder<T>::name());
    }
    if (found.source.type == 0 && decoder<T>::needs_user_types && !decoder<T>::accepts(source)) {
      refuse_attribute(member, found, decoder<T>::name());
    }
    return decoder<T>::decode(*found.bytes, source);
  }

  template <class T>
  static constexpr oid presumed_type() {
    if constexpr (writable<T>) {
      if (encoder<T>::type != 0) return encoder<T>::type;
    }
    return oids::first_user_oid;
  }
};

template <read_as_record Record>
requires(are_readable_members(typename record_traits<Record>::fields{})) struct decoder<Record>
    : composite_decoder<Record, typename record_traits<Record>::fields> {
};

template <written_as_record Record>
requires(are_writable_members(typename record_traits<Record>::fields{})) struct encoder<Record>
    : untyped_encoder {
  static constexpr bool escapes = true;
  static constexpr std::span<const std::string_view> attribute_names = member_names<Record>;

  static bool is_null(const Record& /*value*/) noexcept { return false; }

  static void to_text(const Record& value, oid /*target*/, std::string& out) {
    out += '(';
    std::apply([&](const auto&... members) { (append_member(members, out), ...); },
               record_traits<Record>::tie(value));
    out.back() = ')';
  }

 private:
  template <class T>
  static void append_member(const T& member, std::string& out) {
    static_assert(encoder<T>::attribute_names.empty(),
                  "pgflume cannot check a struct's names inside another composite: use a tuple");
    if (!encoder<T>::is_null(member)) append_quoted_part(member, 0, out);
    out += ',';
  }
};

/// As a whole row or a whole set of parameters, a record stands for its members.
template <class T>
concept reads_one_column = !read_as_record<T> && readable<T>;

template <class T>
concept writes_one_value = !written_as_record<T> && writable<T>;

}  // namespace pgflume::detail
