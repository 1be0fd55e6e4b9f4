#include <array>
#include <cstdint>

#include <pgflume/detail/layout.hpp>
#include <pgflume/detail/query_state.hpp>

namespace pgflume::detail {
namespace {

void append_length(std::string& values, std::int32_t length) {
  std::array<char, sizeof length> encoded{};
  store_big_endian(encoded.data(), length);
  values.append(encoded.data(), encoded.size());
}

}  // namespace

void parameter_list::add(oid type, wire_format format, std::optional<std::string_view> value) {
  append_length(values, value ? static_cast<std::int32_t>(value->size()) : -1);
  values += value.value_or(std::string_view{});
  types.push_back(type);
  formats.push_back(format);
}

void parameter_list::add(oid type, wire_format format, large_value value) {
  append_length(values, static_cast<std::int32_t>(value.size));
  value.position = types.size();
  value.offset = values.size();
  large.push_back(std::move(value));
  types.push_back(type);
  formats.push_back(format);
}

void parameter_list::add_all(const parameter_list& others) {
  for (large_value each : others.large) {
    each.position += types.size();
    each.offset += values.size();
    large.push_back(std::move(each));
  }
  for (const named_composite& each : others.named)
    named.emplace_back(each).position += types.size();
  values += others.values;
  types.append(others.types);
  formats.append(others.formats);
  needs_ascii_safe_encoding |= others.needs_ascii_safe_encoding;
}

void parameter_list::assign(const parameter_list& others) {
  types = others.types;
  formats = others.formats;
  values = others.values;
  if (!large.empty() || !others.large.empty()) large = others.large;
  if (!named.empty() || !others.named.empty()) named = others.named;
  needs_ascii_safe_encoding = others.needs_ascii_safe_encoding;
}

void parameter_list::clear() noexcept {
  types.truncate(0);
  formats.truncate(0);
  values.clear();
  large.clear();
  named.clear();
  needs_ascii_safe_encoding = false;
}

std::vector<std::optional<std::string_view>> parameter_list::all_values() const {
  std::vector<std::optional<std::string_view>> all(types.size());
  auto outside = large.begin();
  std::size_t at = 0;
  for (std::optional<std::string_view>& value : all) {
    const auto length = load_big_endian<std::int32_t>(&values[at]);
    at += sizeof length;
    if (outside != large.end() && outside->offset == at) {
      value = outside++->bytes();
    } else if (length >= 0) {
      value = std::string_view{values}.substr(at, static_cast<std::size_t>(length));
      at += value->size();
    }
  }
  return all;
}

std::size_t parameter_list::size_in_bytes() const noexcept {
  std::size_t size = values.size();
  for (const large_value& each : large) size += each.size;
  return size;
}

}  // namespace pgflume::detail
