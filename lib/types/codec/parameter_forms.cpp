#include "types/codec/parameter_forms.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <vector>

#include <pgflume/error.hpp>
#include <pgflume/types.hpp>

namespace pgflume::codecs {
namespace {

namespace oids = detail::oids;

template <class T>
bool print_if(oid type, std::string_view binary, std::string& out) {
  if (type != codec<T>::type_oid) return false;
  codec<T>::to_text(codec<T>::from_binary(binary, type), out);
  return true;
}

template <class... Ts>
bool print_as_one_of(oid type, std::string_view binary, std::string& out) {
  try {
    return (print_if<Ts>(type, binary, out) || ...);
  } catch (const value_error&) {  // A user's codec may send what ours cannot read.
    return false;
  }
}

void print_scalar(oid type, std::string_view binary, std::string& out) {
  using namespace std::chrono;
  if (!print_as_one_of<bool, std::int16_t, std::int32_t, std::int64_t, float, double, decimal, uuid,
                       inet, sys_days, sys_time<microseconds>, local_time<microseconds>,
                       hh_mm_ss<microseconds>, interval>(type, binary, out)) {
    print_if<bytes_view>(oids::bytea, binary, out);
  }
}

void print_dimension(detail::array_elements& elements, std::size_t dimension, const auto& print,
                     std::string& out) {
  const bool is_last =
      dimension + 1 == detail::max_array_dimensions || elements.extent(dimension + 1) == 0;
  out += '{';
  for (std::size_t at = 0; at < elements.extent(dimension); ++at) {
    if (at != 0) out += ',';
    if (!is_last) {
      print_dimension(elements, dimension + 1, print, out);
    } else if (const std::optional<std::string_view> element = elements.next()) {
      print(elements.source().type, *element, out);
    } else {
      out += "NULL";
    }
  }
  out += '}';
}

// Gives the text of a scalar, or of an array of scalars whose text needs no quotes.
std::string text_of_binary(oid type, std::string_view binary, const auto& print) {
  std::string text;
  if (oids::element_of(type) == 0 || binary.size() < sizeof(std::uint32_t)) {
    print(type, binary, text);
    return text;
  }
  const auto origin = detail::access::make<column>("", type, -1, wire_format::binary, "");
  detail::array_elements elements{binary, detail::value_source::of(origin),
                                  detail::load_big_endian<std::uint32_t>(binary.data())};
  print_dimension(elements, 0, print, text);
  return text;
}

// Returns whether the float is a negative zero.
template <class Float>
bool append_as_numeric(std::string_view binary, std::string& out) {
  const Float value = codec<Float>::from_binary(binary, codec<Float>::type_oid);
  codec<Float>::to_text_for(value, oids::numeric, out);
  return value == 0 && std::signbit(value);
}

[[noreturn]] void refuse_float(std::size_t position, oid type) {
  const std::string placeholder = '$' + std::to_string(position + 1);
  const oid element = oids::element_of(type);
  throw value_error{"cannot send parameter " + placeholder +
                    " exactly, since the SQL implies no float or numeric there: cast it, as in " +
                    placeholder +
                    (type == oids::float4 || element == oids::float4 ? "::real" : "::float8") +
                    (element != 0 ? "[]" : "")};
}

}  // namespace

std::vector<std::optional<std::string>> as_text(const detail::parameter_list& parameters) {
  const std::vector<std::optional<std::string_view>> values = parameters.all_values();
  std::vector<std::optional<std::string>> texts(values.size());
  for (const detail::large_value& each : parameters.large) {
    texts[each.position] = '(' + std::to_string(each.size) + " bytes)";
  }
  for (std::size_t at = 0; at < values.size(); ++at) {
    if (texts[at] || !values[at]) continue;
    texts[at] = parameters.formats[at] == wire_format::text
                    ? std::string{*values[at]}
                    : text_of_binary(parameters.types[at], *values[at], print_scalar);
  }
  return texts;
}

void reform_floats(detail::parameter_list& parameters, std::span<const float_form> forms) {
  if (std::ranges::all_of(forms, [](float_form form) { return form == float_form::binary; }))
    return;
  const detail::parameter_list before = parameters;
  const std::span<const oid> types = before.types;
  const std::vector<std::optional<std::string_view>> values = before.all_values();
  parameters.clear();
  parameters.named = before.named;
  parameters.needs_ascii_safe_encoding = before.needs_ascii_safe_encoding;
  auto large = before.large.begin();
  for (std::size_t at = 0; at < types.size(); ++at) {
    const std::optional<std::string_view>& value = values[at];
    const detail::large_value* const outside =
        large != before.large.end() && large->position == at ? &*large++ : nullptr;
    if (!holds_floats(types[at]) || forms[at] == float_form::binary) {
      outside != nullptr ? parameters.add(types[at], before.formats[at], *outside)
                         : parameters.add(types[at], before.formats[at], value);
      continue;
    }
    const oid element = oids::element_of(types[at]);
    const oid type = element == 0 ? oids::numeric : oids::array_of(oids::numeric);
    bool has_negative_zero = false;
    const auto print = [&](oid scalar, std::string_view binary, std::string& out) {
      has_negative_zero |= scalar == oids::float4 ? append_as_numeric<float>(binary, out)
                                                  : append_as_numeric<double>(binary, out);
    };
    std::optional<std::string> digits;
    if (value) digits = text_of_binary(types[at], *value, print);
    if (forms[at] == float_form::numeric_for_any_number &&
        (types[at] == oids::float4 || element == oids::float4 || has_negative_zero)) {
      refuse_float(at, types[at]);
    }
    parameters.add(forms[at] == float_form::untyped ? 0 : type, wire_format::text, digits);
  }
}

}  // namespace pgflume::codecs
