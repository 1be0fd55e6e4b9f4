#pragma once

#include <cstddef>
#include <cstdint>
#include <exception>
#include <span>
#include <tuple>
#include <type_traits>

#include <pgflume/column.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/encoder.hpp>
#include <pgflume/detail/query_state.hpp>
#include <pgflume/detail/record.hpp>
#include <pgflume/streamed_value.hpp>
#include <pgflume/types.hpp>

namespace pgflume::detail {

/// Takes back whatever is added to a list during its life, unless told to keep it.
class PGFLUME_API parameter_draft {
 public:
  explicit parameter_draft(parameter_list& list) noexcept
      : list_(list),
        count_(list.types.size()),
        size_(list.values.size()),
        needed_ascii_safe_encoding_(list.needs_ascii_safe_encoding) {}
  parameter_draft(const parameter_draft&) = delete;
  parameter_draft& operator=(const parameter_draft&) = delete;
  ~parameter_draft() {
    if (!kept_) take_back();
  }

  void keep() noexcept { kept_ = true; }
  /// Keeps one value, which was appended to `values` after four bytes of room for its length.
  void keep_value(oid type, wire_format format, bool escapes,
                  std::span<const std::string_view> attribute_names);
  /// For a handler: throws a `value_error` that names the parameter, or lets `std::bad_alloc` pass.
  [[noreturn]] void refuse(const std::exception& cause) const;

 private:
  void take_back() noexcept;

  parameter_list& list_;
  std::size_t count_;
  std::size_t size_;
  bool needed_ascii_safe_encoding_;
  bool kept_ = false;
};

/// Throws `type_error` unless the text of a `sent` value means the same to a `fixed` parameter.
PGFLUME_API void require_convertible(std::size_t position, oid sent, std::size_t dimensions,
                                     oid fixed);

/// For a handler: throws the current error again, with the number of its parameter set.
[[noreturn]] PGFLUME_API void rethrow_for_set(std::uint64_t number);

template <writable T>
void append_writable(parameter_list& list, const T& value,
                     std::span<const fixed_type> fixed_types) {
  using coder = encoder<T>;
  const std::size_t position = list.types.size();
  fixed_type wanted{fixed_types.empty() ? coder::type : 0};
  if (position < fixed_types.size()) wanted = fixed_types[position];
  const oid type = wanted.type;
  if (type != coder::type) require_convertible(position, coder::type, coder::dimensions, type);
  // The server would misread the bytes of another type, but it checks text.
  const wire_format format = coder::has_binary && type == coder::type && wanted.takes_binary
                                 ? wire_format::binary
                                 : wire_format::text;

  parameter_draft draft{list};
  if (coder::is_null(value)) {
    list.add(type, format, std::nullopt);
    return draft.keep();
  }
  list.values.append(sizeof(std::int32_t), '\0');
  try {
    if (format == wire_format::text) {
      coder::to_text(value, type, list.values);
    } else if constexpr (coder::has_binary) {
      coder::to_binary(value, list.values);
    }
  } catch (const std::exception& cause) {
    draft.refuse(cause);
  }
  draft.keep_value(type, format, coder::escapes, coder::attribute_names);
}

PGFLUME_API void append_parameter(parameter_list& list, const streamed_value& value,
                                  std::span<const fixed_type> fixed_types);

/// `fixed_types` are a prepared statement's, or empty. A failure leaves the list as it was.
template <class T>
void append_parameter(parameter_list& list, const T& value,
                      std::span<const fixed_type> fixed_types) {
  static_assert(writable<T>, "pgflume cannot send this type: specialise pgflume::codec for it");
  if constexpr (writable<T>) append_writable(list, value, fixed_types);
}

/// The same for each member of a tuple, pair or struct, or for a single value.
template <class Set>
void append_parameters(parameter_list& list, const Set& set,
                       std::span<const fixed_type> fixed_types) {
  if constexpr (writes_one_value<Set> || std::is_same_v<Set, streamed_value>) {
    append_parameter(list, set, fixed_types);
  } else if constexpr (record_like<Set>) {
    parameter_draft draft{list};
    std::apply([&](const auto&... values) { (append_parameter(list, values, fixed_types), ...); },
               record_traits<Set>::tie(set));
    draft.keep();
  } else {
    static_assert(record_like<Set>,
                  "pgflume cannot send this type: specialise pgflume::codec for it, or include "
                  "<pgflume/structs.hpp> if it is a struct of parameters with no base class");
  }
}

/// Queues the next execution of a pipeline. One `list` serves all of its sets, and counts them.
template <class Exchange, class Set>
void send_parameter_set(Exchange& pipeline, parameter_list& list, const Set& set,
                        const query_state& statement) {
  ++list.set_number;
  try {
    append_parameters(list, set, fixed_types(statement));
    pipeline.add_execution(list);
  } catch (...) {
    rethrow_for_set(list.set_number);
  }
}

}  // namespace pgflume::detail
