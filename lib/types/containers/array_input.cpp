// Arrays of any dimension, from text to binary.
#include <array>

#include "types/containers/conversion.hpp"
#include "types/containers/quoted_part.hpp"

namespace pgflume::types {
namespace {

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

}  // namespace

bool convert_array(std::string_view text, const conversion& element, string_tail& out) {
  return array_converter{text, element, out}.convert();
}

}  // namespace pgflume::types
