#include <algorithm>
#include <chrono>
#include <optional>
#include <vector>

#include <pgflume/detail/field_reader.hpp>
#include <pgflume/types.hpp>

#include "fuzz/fuzz.hpp"
#include "fuzz/sample.hpp"

namespace pgflume::fuzz {
namespace {

/// The value as a `T`, sent back as text. Nothing if it is refused.
template <class T>
std::optional<std::string> read(oid type, wire_format format, std::string_view bytes,
                                std::string* as_binary = nullptr) {
  const auto origin = detail::access::make<column>("c", type, -1, format, "UTF8");
  const exact_copy field{test::big_endian(static_cast<int>(bytes.size())).append(bytes), 0};
  std::optional<T> value;
  try {
    value = detail::access::make<field_view>(field.view().data(), &origin, 0U).as<T>();
  } catch (const value_error&) {
    return std::nullopt;
  }
  std::string text;
  detail::encoder<T>::to_text(*value, 0, text);
  if constexpr (detail::encoder<T>::has_binary) {
    if (as_binary != nullptr) detail::encoder<T>::to_binary(*value, *as_binary);
  }
  return text;
}

template <class T>
void check(const sample& value, const std::optional<std::string>& rendered) {
  const auto origin = detail::access::make<column>("c", value.type, -1, value.format, "UTF8");
  if (!detail::decoder<T>::accepts(detail::value_source::of(origin))) return;
  std::string binary;
  const std::optional<std::string> text = read<T>(value.type, value.format, value.bytes, &binary);
  if (!text) return;
  if constexpr (detail::encoder<T>::has_binary) {
    require(read<T>(detail::encoder<T>::type, wire_format::binary, binary) == text,
            "a value that was read survives being sent");
  }
  // Text keeps neither the sign nor the payload of a NaN.
  if (!rendered || rendered == "NaN") return;
  require(read<T>(value.type, wire_format::text, *rendered) == text,
          "the rendered text means what the binary value does");
}

template <class... Ts>
void check_each(const sample& value, const std::optional<std::string>& rendered) {
  (check<Ts>(value, rendered), ...);
}

std::optional<std::string> render(const sample& value) {
  types::session_settings settings = usual_settings();
  if ((value.choice & 1) != 0) settings.server_version = 150'000;
  const types::renderer renderer = types::renderer_for(value.type, settings);
  if (renderer == nullptr || value.format != wire_format::binary) return std::nullopt;
  std::vector<char> out(types::render_room);
  char* end = renderer(exact_copy{value.bytes, detail::row_padding}.view(), out.data());
  if (end == nullptr) return std::nullopt;
  const auto is_plain = [](char c) { return c >= ' ' && c <= '~' && c != '\\' && c != '"'; };
  require(std::all_of(out.data(), end, is_plain), "rendered text needs no escaping");
  return std::string{out.data(), end};
}

}  // namespace

void check_codecs(const sample& value) {
  using namespace std::chrono;
  using std::optional;
  using std::vector;
  check_each<bool, std::int16_t, std::int32_t, std::int64_t, std::uint32_t, float, double, decimal,
             std::string, bytes, uuid, json, interval, microseconds, sys_days, year_month_day,
             sys_time<microseconds>, sys_time<nanoseconds>, local_time<microseconds>,
             hh_mm_ss<microseconds>, vector<optional<std::string>>, vector<optional<std::int32_t>>,
             vector<vector<optional<std::int64_t>>>, vector<decimal>, inet, range<std::int64_t>,
             multirange<decimal>, std::tuple<optional<std::string>, std::int32_t>>(value,
                                                                                   render(value));
}

}  // namespace pgflume::fuzz
