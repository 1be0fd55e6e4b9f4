#include "types/codec/float_parameters.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

#include <pgflume/codecs/floats.hpp>

#include "base/ascii.hpp"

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

bool holds_floats(oid type) noexcept {
  return type == oids::float4 || type == oids::float8 || type == oids::array_of(oids::float4) ||
         type == oids::array_of(oids::float8);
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
  bool outdoes_cast = false;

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
    const std::size_t start = text.size();
    codec<Float>::to_text_for(value, oids::numeric, text);
    const std::string_view mantissa =
        std::string_view{text}.substr(start, text.find('e', start) - start);
    const auto digits = std::ranges::count_if(mantissa, ascii::is_digit);
    outdoes_cast |=
        digits > std::numeric_limits<Float>::digits10 || std::fpclassify(value) == FP_SUBNORMAL;
  }
};

}  // namespace

std::vector<std::size_t> find_floats(const detail::parameter_list& parameters,
                                     which_floats wanted) {
  std::vector<std::size_t> found;
  if (std::ranges::none_of(parameters.types, holds_floats)) return found;
  const std::vector<std::optional<std::string_view>> values = parameters.all_values();
  for (std::size_t at = 0; at < parameters.types.size(); ++at) {
    const oid type = parameters.types[at];
    const std::optional<std::string_view>& value = values[at];
    if (!holds_floats(type) || parameters.formats[at] != wire_format::binary) continue;
    if (wanted == which_floats::all || (value && numeric_text{*value, type}.outdoes_cast)) {
      found.push_back(at);
    }
  }
  return found;
}

void send_as_numeric(detail::parameter_list& parameters, std::span<const std::size_t> positions) {
  if (positions.empty()) return;
  const detail::parameter_list before = parameters;
  const std::vector<oid>& types = before.types;
  const std::vector<std::optional<std::string_view>> values = before.all_values();
  parameters.clear();
  parameters.named = before.named;
  parameters.needs_ascii_safe_encoding = before.needs_ascii_safe_encoding;
  auto large = before.large.begin();
  for (std::size_t at = 0; at < types.size(); ++at) {
    const std::optional<std::string_view>& value = values[at];
    const detail::large_value* const outside =
        large != before.large.end() && large->position == at ? &*large++ : nullptr;
    if (!holds_floats(types[at]) || !std::binary_search(positions.begin(), positions.end(), at)) {
      outside != nullptr ? parameters.add(types[at], before.formats[at], *outside)
                         : parameters.add(types[at], before.formats[at], value);
      continue;
    }
    const oid type =
        oids::element_of(types[at]) == 0 ? oids::numeric : oids::array_of(oids::numeric);
    std::optional<std::string> text;
    if (value) text = numeric_text{*value, types[at]}.text;
    parameters.add(type, wire_format::text, text);
  }
}

}  // namespace pgflume::codecs
