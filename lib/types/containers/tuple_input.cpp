// Ranges, multiranges and composites, from text to binary. They quote their parts alike. The server
// orders, merges and checks the bounds with the same code in both formats.
#include "types/containers/conversion.hpp"
#include "types/containers/quoted_part.hpp"

namespace pgflume::types {
namespace {

enum class tuple_part { converted, absent, declined };

// Without quotes, a part ends at a comma, a parenthesis or `bracket`.
tuple_part take_tuple_part(std::string_view& text, char bracket, const conversion& type,
                           string_tail& out) {
  std::string scratch;
  std::optional<std::string_view> part;
  if (ascii::take(text, '"')) {
    part = take_quoted_part(text, doubled_quotes::are_one, scratch);
  } else {
    part = ascii::take_while(text, [bracket](char byte) {
      return byte != ',' && byte != ')' && byte != bracket && byte != '"' && byte != '\\';
    });
    if (part->empty()) return tuple_part::absent;
  }
  return part && type.append_field(*part, out) ? tuple_part::converted : tuple_part::declined;
}

bool take_range(std::string_view& text, const conversion& bound, string_tail& out) {
  const std::size_t start = out.size();
  out.append('\0');
  const bool includes_lower = ascii::take(text, '[');
  if (!includes_lower && !ascii::take(text, '(')) return false;
  const tuple_part lower = take_tuple_part(text, ']', bound, out);
  if (lower == tuple_part::declined || !ascii::take(text, ',')) return false;
  const tuple_part upper = take_tuple_part(text, ']', bound, out);
  const bool includes_upper = ascii::take(text, ']');
  if (upper == tuple_part::declined || (!includes_upper && !ascii::take(text, ')'))) return false;

  unsigned flags = includes_lower ? range_flag::includes_lower : 0;
  if (lower == tuple_part::absent) flags = range_flag::lacks_lower;
  if (upper == tuple_part::absent) {
    flags |= range_flag::lacks_upper;
  } else if (includes_upper) {
    flags |= range_flag::includes_upper;
  }
  *out.at(start) = static_cast<char>(flags);
  return true;
}

}  // namespace

bool convert_range(std::string_view text, const conversion& bound, string_tail& out) {
  if (!ascii::is_word(text, "empty")) return take_range(text, bound, out) && text.empty();
  out.append(static_cast<char>(range_flag::empty));
  return true;
}

bool convert_multirange(std::string_view text, const conversion& bound, string_tail& out) {
  const std::size_t header = out.size();
  out.append_word(0);
  if (text == "{}") return true;
  if (!ascii::take(text, '{')) return false;
  std::size_t count = 0;
  do {
    ascii::take(text, ' ');
    const std::size_t start = out.size();
    out.append_word(0);
    if (!take_range(text, bound, out)) return false;
    out.set_word(start, out.size() - start - 4);
    ++count;
  } while (ascii::take(text, ','));
  out.set_word(header, count);
  return text == "}";
}

bool convert_composite(std::string_view text, const conversion& whole, string_tail& out) {
  out.append_word(whole.parts.size());
  char before = '(';
  for (const conversion& attribute : whole.parts) {
    if (!ascii::take(text, before)) return false;
    before = ',';
    out.append_word(attribute.declared);
    const tuple_part part = take_tuple_part(text, ')', attribute, out);
    if (part == tuple_part::declined) return false;
    if (part == tuple_part::absent) out.append_word(-1);
  }
  return before == ',' && text == ")";
}

}  // namespace pgflume::types
