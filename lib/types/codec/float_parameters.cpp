#include "types/codec/float_parameters.hpp"

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include <pgflume/codecs/floats.hpp>
#include <pgflume/error.hpp>

namespace pgflume::codecs {
namespace {

namespace oids = detail::oids;

std::int32_t take_int32(std::string_view& bytes) noexcept {
  const auto word = detail::load_big_endian<std::int32_t>(bytes.data());
  bytes.remove_prefix(sizeof word);
  return word;
}

std::optional<std::string_view> take_sized(std::string_view& bytes) noexcept {
  const std::int32_t size = take_int32(bytes);
  if (size < 0) return std::nullopt;
  const std::string_view value = bytes.substr(0, static_cast<std::size_t>(size));
  bytes.remove_prefix(value.size());
  return value;
}

// The text of a float, or of an array of them, as a numeric.
class numeric_text {
 public:
  numeric_text(std::string_view binary, oid type) {
    if (oids::element_of(type) == 0) {
      append_number(binary);
      return;
    }
    // The header is described in arrays.cpp.
    std::vector<std::int32_t> extents(static_cast<std::size_t>(take_int32(binary)));
    binary.remove_prefix(2 * sizeof(std::int32_t));
    for (std::int32_t& extent : extents) {
      extent = take_int32(binary);
      take_int32(binary);
    }
    append_array(extents, binary);
  }

  std::string text;
  bool has_negative_zero = false;

 private:
  void append_array(std::span<const std::int32_t> extents, std::string_view& elements) {
    text += '{';
    for (std::int32_t at = 0; !extents.empty() && at < extents.front(); ++at) {
      if (at != 0) text += ',';
      if (extents.size() > 1) {
        append_array(extents.subspan(1), elements);
      } else if (const auto element = take_sized(elements)) {
        append_number(*element);
      } else {
        text += "NULL";
      }
    }
    text += '}';
  }

  void append_number(std::string_view binary) {
    binary.size() == sizeof(float) ? append_float<float>(binary) : append_float<double>(binary);
  }

  template <class Float>
  void append_float(std::string_view binary) {
    const Float value = codec<Float>::from_binary(binary, codec<Float>::type_oid);
    codec<Float>::to_text_for(value, oids::numeric, text);
    has_negative_zero |= value == 0 && std::signbit(value);
  }
};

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
    std::optional<numeric_text> digits;
    if (value) digits.emplace(*value, types[at]);
    if (forms[at] == float_form::numeric_for_any_number &&
        (types[at] == oids::float4 || element == oids::float4 ||
         (digits && digits->has_negative_zero))) {
      refuse_float(at, types[at]);
    }
    parameters.add(forms[at] == float_form::untyped ? 0 : type, wire_format::text,
                   digits ? std::optional<std::string_view>{digits->text} : std::nullopt);
  }
}

}  // namespace pgflume::codecs
