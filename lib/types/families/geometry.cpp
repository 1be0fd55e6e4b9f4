// The geometric types, from the text that the server prints to binary. Each is a list of doubles.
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

}  // namespace

extern constexpr type_forms point_forms{.convert = convert_figure<point_text>};
extern constexpr type_forms lseg_forms{.convert = convert_figure<lseg_text>};
extern constexpr type_forms box_forms{.convert = convert_figure<box_text>};
extern constexpr type_forms line_forms{.convert = convert_line};
extern constexpr type_forms circle_forms{.convert = convert_circle};
extern constexpr type_forms path_forms{.convert_growing = convert_path};
extern constexpr type_forms polygon_forms{.convert_growing = convert_polygon};

}  // namespace pgflume::types
