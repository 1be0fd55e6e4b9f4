// Converts arrays, ranges, multiranges and composites from text to binary.
#include "types/containers/conversion.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "base/ascii.hpp"
#include "types/type_forms.hpp"

namespace pgflume::types {
namespace {

// In a range or a composite, but not in an array, two quotes stand for one.
enum class doubled_quotes { end_the_part, are_one };

// Takes the rest of a part whose opening quote is gone. The result lies in `scratch` if it had
// escapes. Gives nothing if it has no end, or has an escape that the server would not print.
std::optional<std::string_view> take_quoted_part(std::string_view& text, doubled_quotes pairs,
                                                 std::string& scratch) {
  const auto is_special = [](char byte) { return byte == '"' || byte == '\\'; };
  for (scratch.clear();; text.remove_prefix(2)) {
    const auto run = ascii::take_while(text, [&](char byte) { return !is_special(byte); });
    const bool is_pair = pairs == doubled_quotes::are_one && text.starts_with("\"\"");
    if (!is_pair && ascii::take(text, '"')) {
      return scratch.empty() ? run : std::string_view{scratch.append(run)};
    }
    if (text.size() < 2 || !is_special(text[1])) return std::nullopt;
    scratch.append(run) += text[1];
  }
}

/// Converts an array of any dimension.
class array_converter {
 public:
  array_converter(std::string_view text, const conversion& element, string_tail& out) noexcept
      : text_(text), element_(element), out_(out) {}

  bool convert() {
    const bool is_empty = text_ == "{}";
    if (!take_bounds()) return false;
    const std::size_t stated = dimensions_;
    dimensions_ = is_empty ? 0 : text_.find_first_not_of('{');
    if (dimensions_ > most_dimensions || (stated != 0 && stated != dimensions_)) return false;

    const std::size_t header = out_.size();
    out_.append_word(dimensions_);
    out_.append_word(0);
    out_.append_word(element_.declared);
    if (is_empty) return true;
    for (std::size_t at = 0; at < dimensions_; ++at) {
      out_.append_word(0);
      out_.append_word(stated != 0 ? lower_bounds_[at] : 1);
    }
    if (!take_level(0) || !text_.empty()) return false;
    out_.set_word(header + 4, has_nulls_ ? 1 : 0);
    for (std::size_t at = 0; at < dimensions_; ++at)
      out_.set_word(header + 12 + 8 * at, extents_[at]);
    return true;
  }

 private:
  bool take_bound(std::int32_t& bound, char after) noexcept {
    const bool negative = ascii::take(text_, '-');
    const std::string_view number = ascii::take_digits(text_);
    if (number.empty() || number.size() > 9) return false;
    bound = negative ? -ascii::value_of(number) : ascii::value_of(number);
    return ascii::take(text_, after);
  }

  // As in `[0:1][-2:3]=`, if there are any.
  bool take_bounds() noexcept {
    for (; dimensions_ < most_dimensions && ascii::take(text_, '['); ++dimensions_) {
      std::int32_t& lower = lower_bounds_[dimensions_];
      std::int32_t upper = 0;
      if (!take_bound(lower, ':') || !take_bound(upper, ']') || upper < lower) return false;
      extents_[dimensions_] = static_cast<std::size_t>(upper - lower) + 1;
    }
    return dimensions_ == 0 || ascii::take(text_, '=');
  }

  bool take_level(std::size_t depth) {
    if (!ascii::take(text_, '{')) return false;
    const bool is_innermost = depth + 1 >= dimensions_;
    std::size_t count = 0;
    do {
      if (is_innermost && element_.convert_run != nullptr)
        count += element_.convert_run(text_, out_);
      ascii::take(text_, ' ');
      if (!(is_innermost ? take_element() : take_level(depth + 1))) return false;
      ++count;
    } while (ascii::take(text_, ','));
    if (extents_[depth] == 0) extents_[depth] = count;
    return extents_[depth] == count && ascii::take(text_, '}');
  }

  bool take_element() {
    if (ascii::take(text_, '"')) {
      const auto part = take_quoted_part(text_, doubled_quotes::end_the_part, scratch_);
      return part && element_.append_field(*part, out_);
    }
    const std::string_view part = ascii::take_while(text_, [](char byte) {
      return byte != ',' && byte != '}' && byte != '{' && byte != '"' && byte != '\\';
    });
    if (part.empty() || ascii::is_space(part.front()) || ascii::is_space(part.back())) return false;
    if (!ascii::is_word(part, "null")) return element_.append_field(part, out_);
    out_.append_word(-1);
    has_nulls_ = true;
    return element_.rules.has_array_nulls;
  }

  std::string_view text_;
  const conversion& element_;
  string_tail& out_;
  std::size_t dimensions_ = 0;
  /// Zero until it is known.
  std::array<std::size_t, most_dimensions> extents_{};
  std::array<std::int32_t, most_dimensions> lower_bounds_{};
  bool has_nulls_ = false;
  std::string scratch_;
};

// Ranges, multiranges and composites quote their parts alike. The server orders, merges and checks
// the bounds with the same code in both formats.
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

bool convert_parts(std::string_view text, const conversion& whole, string_tail& out) {
  // The server recodes before it parses, and other characters may hold or become punctuation.
  if (whole.rules.is_recoded && !ascii::is_all_ascii(text)) return false;
  switch (whole.shape) {
    case type_tree::kind::array:
      return array_converter{text, whole.parts[0], out}.convert();
    case type_tree::kind::range:
      return convert_range(text, whole.parts[0], out);
    case type_tree::kind::multirange:
      return convert_multirange(text, whole.parts[0].parts[0], out);
    case type_tree::kind::composite:
      return convert_composite(text, whole, out);
    case type_tree::kind::embedding:
      return convert_vector(text, whole.rules, out);
    default:
      return whole.convert_growing != nullptr && whole.convert_growing(text, whole.rules, out);
  }
}

}  // namespace

conversion::conversion(const type_tree& type, const conversion_rules& session)
    : shape(type.shape), declared(type.declared), rules(session) {
  const type_forms& forms = type.extension != nullptr ? *type.extension : row_of(type.scalar).forms;
  convert = type.modifier >= 4 ? forms.convert_within_limit : forms.convert;
  convert_growing = forms.convert_growing;
  convert_run = forms.convert_run;
  rules.modifier = type.modifier;
  for (const type_tree& part : type.parts) parts.emplace_back(part, session);
}

bool conversion::is_possible() const noexcept {
  if (shape == type_tree::kind::scalar) return convert != nullptr || convert_growing != nullptr;
  return std::ranges::all_of(parts, &conversion::is_possible);
}

bool conversion::append_field(std::string_view text, string_tail& out) const {
  const std::size_t start = out.size();
  if (convert != nullptr) {
    char* const value = out.room(4 + text.size() + conversion_room) + 4;
    if (!out.try_commit(convert(text, rules, value))) return false;
  } else {
    out.append_word(0);
    if (!convert_parts(text, *this, out)) return false;
  }
  // The binary form can be the longer, and the server takes no field of 1 GiB.
  constexpr std::size_t longest_field = (std::size_t{1} << 30) - 2;
  const std::size_t size = out.size() - start - 4;
  out.set_word(start, size);
  return size <= longest_field;
}

}  // namespace pgflume::types
