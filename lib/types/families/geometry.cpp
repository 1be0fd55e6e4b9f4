// The geometric types and those of PostGIS, from the text that the server prints to binary. A
// built-in one is a list of doubles.
#include <bit>
#include <cstring>
#include <optional>

#include "base/ascii.hpp"
#include "types/string_tail.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

constexpr std::string_view point_text = "(#,#)";
constexpr std::string_view lseg_text = "[(#,#),(#,#)]";
// The server sorts a box's corners in both formats.
constexpr std::string_view box_text = "(#,#),(#,#)";
constexpr std::string_view line_text = "{#,#,#}";
constexpr std::string_view circle_text = "<(#,#),#>";

// Takes text that is like `pattern`, in which `#` stands for a number.
char* take_figure(std::string_view pattern, std::string_view& text, char* out) noexcept {
  for (const char wanted : pattern) {
    if (wanted != '#') {
      if (!ascii::take(text, wanted)) return nullptr;
      if (wanted == ',') ascii::take(text, ' ');
      continue;
    }
    const std::string_view number = ascii::take_while(
        text, [](char byte) { return byte != ',' && byte != ')' && byte != '>' && byte != '}'; });
    out = convert_float8(number, {}, out);
    if (out == nullptr) return nullptr;
  }
  return out;
}

template <const std::string_view& Pattern>
char* convert_figure(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  char* const end = take_figure(Pattern, text, out);
  return text.empty() ? end : nullptr;
}

char* convert_line(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  // The input function has the better words for a line with no direction, or a negative radius.
  return text.starts_with("{0,0,") ? nullptr : convert_figure<line_text>(text, rules, out);
}

char* convert_circle(std::string_view text, const conversion_rules& rules, char* out) noexcept {
  return text.find("),-") != text.npos ? nullptr : convert_figure<circle_text>(text, rules, out);
}

bool convert_points(std::string_view text, std::string_view brackets, string_tail& out) {
  if (!ascii::take(text, brackets.front())) return false;
  const std::size_t header = out.size();
  out.append_word(0);
  std::size_t count = 0;
  do {
    if (!out.try_commit(take_figure(point_text, text, out.room(conversion_room)))) return false;
    ++count;
  } while (ascii::take(text, ','));
  out.set_word(header, count);
  return text == brackets.substr(1);
}

bool convert_path(std::string_view text, const conversion_rules& /*rules*/, string_tail& out) {
  const bool is_closed = text.starts_with('(');
  out.append(is_closed ? '\1' : '\0');
  return convert_points(text, is_closed ? "()" : "[]", out);
}

bool convert_polygon(std::string_view text, const conversion_rules& /*rules*/, string_tail& out) {
  return convert_points(text, "()", out);
}

/// PostGIS's receive function refuses an open ring or a line of one point, and the input function
/// does not. So this accepts only the usual shapes, whole and sound, in little-endian order.
class shape_checker {
 public:
  explicit shape_checker(std::string_view bytes) noexcept : rest_(bytes) {}

  bool is_sound() noexcept { return take_shape(0) && rest_.empty(); }

 private:
  enum shape : std::uint32_t { point = 1, line = 2, polygon = 3, collection = 7 };

  bool skip(std::size_t size) noexcept {
    if (size > rest_.size()) return false;
    rest_.remove_prefix(size);
    return true;
  }

  std::optional<std::uint32_t> take_word() noexcept {
    const char* const bytes = rest_.data();
    if (!skip(4)) return std::nullopt;
    return __builtin_bswap32(detail::load_big_endian<std::uint32_t>(bytes));
  }

  bool take_points(std::size_t point_size, bool is_ring) noexcept {
    const std::size_t count = take_word().value_or(0);
    const char* const first = rest_.data();
    if (count < (is_ring ? 4 : 2) || !skip(count * point_size)) return false;
    return !is_ring || std::memcmp(first, first + (count - 1) * point_size, 16) == 0;
  }

  bool take_shape(int depth) noexcept {
    constexpr std::uint32_t has_z = 1U << 31;
    constexpr std::uint32_t has_m = 1U << 30;
    constexpr std::uint32_t has_srid = 1U << 29;
    if (depth > 2 || !rest_.starts_with('\1') || !skip(1)) return false;
    const std::uint32_t type = take_word().value_or(0);
    const std::uint32_t kind = type & (has_srid - 1);
    if (kind == 0 || kind > collection || ((type & has_srid) != 0 && !skip(4))) return false;
    const std::size_t point_size =
        16 + 8 * static_cast<std::size_t>(std::popcount(type & (has_z | has_m)));
    if (kind == point) return skip(point_size);
    if (kind == line) return take_points(point_size, false);
    const std::optional<std::uint32_t> parts = take_word();
    for (std::uint32_t at = 0; parts && at < *parts; ++at) {
      if (!(kind == polygon ? take_points(point_size, true) : take_shape(depth + 1))) return false;
    }
    return parts.has_value();
  }

  std::string_view rest_;
};

// PostGIS's text is the hex of the extended well-known binary, which is its binary form.
char* convert_wkb(std::string_view text, const conversion_rules& /*rules*/, char* out) noexcept {
  char* const end = text.size() % 2 == 0 ? read_hex(text, out) : nullptr;
  return end != nullptr && shape_checker{{out, end}}.is_sound() ? end : nullptr;
}

}  // namespace

extern constexpr type_forms point_forms{.convert = convert_figure<point_text>};
extern constexpr type_forms lseg_forms{.convert = convert_figure<lseg_text>};
extern constexpr type_forms box_forms{.convert = convert_figure<box_text>};
extern constexpr type_forms line_forms{.convert = convert_line};
extern constexpr type_forms circle_forms{.convert = convert_circle};
extern constexpr type_forms path_forms{.convert_growing = convert_path};
extern constexpr type_forms polygon_forms{.convert_growing = convert_polygon};

extern constexpr type_forms postgis_forms{.json = json_kind::unknown, .convert = convert_wkb};

}  // namespace pgflume::types
