#include "format/spelling/number_spelling.hpp"

#include <array>

#include "base/ascii.hpp"

namespace pgflume::format {
namespace {

// The separator of groups that the text starts with, if any.
std::string_view separator_at(std::string_view text, decimal_mark mark,
                              std::string_view encoding) noexcept {
  if (text.empty()) return {};
  const char first = text.front();
  if (first == (mark == decimal_mark::point ? ',' : '.') || first == ' ' || first == '\'') {
    return text.substr(0, 1);
  }
  if (first == '\xa0' && (encoding.starts_with("LATIN") || encoding.starts_with("WIN125"))) {
    return text.substr(0, 1);
  }
  if (encoding != "UTF8") return {};
  // The no-break, narrow no-break and thin spaces, and the typographic apostrophe.
  constexpr auto others =
      std::to_array<std::string_view>({"\xc2\xa0", "\xe2\x80\xaf", "\xe2\x80\x89", "\xe2\x80\x99"});
  for (const std::string_view other : others) {
    if (text.starts_with(other)) return other;
  }
  return {};
}

// The groups after the first. They have three digits, or as in India two in all but the last.
bool take_groups(std::string_view& text, std::string_view first, std::string_view separator,
                 std::string& plain) {
  if (first.empty() || first.size() > 3 || first.front() == '0') return false;
  bool in_threes = true;
  bool in_twos = separator == "," && first.size() <= 2;
  for (;;) {
    text.remove_prefix(separator.size());
    const std::string_view group = ascii::take_digits(text);
    plain += group;
    if (!text.starts_with(separator)) return group.size() == 3 && (in_threes || in_twos);
    in_threes &= group.size() == 3;
    in_twos &= group.size() == 2;
  }
}

bool is_exponent(std::string_view text) noexcept {
  if (!ascii::take(text, 'e') && !ascii::take(text, 'E')) return false;
  ascii::take_sign(text);
  return !ascii::take_digits(text).empty() && text.empty();
}

}  // namespace

bool read_number(std::string_view text, decimal_mark mark, std::string_view encoding,
                 std::string& plain) {
  plain.clear();
  if (ascii::take_sign(text)) plain += '-';
  const std::string_view whole = ascii::take_digits(text);
  plain += whole;
  const std::string_view separator = separator_at(text, mark, encoding);
  if (!separator.empty() && !take_groups(text, whole, separator, plain)) return false;

  std::string_view decimals;
  if (ascii::take(text, mark == decimal_mark::point ? '.' : ',')) {
    decimals = ascii::take_digits(text);
    // A comma at the end is more likely a stray delimiter.
    if (decimals.empty() && mark == decimal_mark::comma) return false;
    plain.append(1, '.').append(decimals);
  }
  if (whole.empty() && decimals.empty()) return false;
  plain += text;
  return text.empty() || (separator.empty() && is_exponent(text));
}

}  // namespace pgflume::format
