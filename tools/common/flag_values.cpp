#include "common/flag_values.hpp"

#include <algorithm>
#include <array>
#include <charconv>

namespace pgflume::tools {
namespace {

void skip_spaces(std::string_view& text) {
  while (text.starts_with(' ')) text.remove_prefix(1);
}

// Empty if it is malformed.
std::string take_name(std::string_view& rest) {
  skip_spaces(rest);
  if (!rest.starts_with('"')) {
    std::string_view name = rest.substr(0, rest.find(','));
    rest.remove_prefix(name.size());
    while (name.ends_with(' ')) name.remove_suffix(1);
    return std::string{name};
  }
  std::string name;
  while (true) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return {};
    name += rest.substr(1, close - 1);
    rest.remove_prefix(close + 1);
    if (!rest.starts_with('"')) break;
    name += '"';
  }
  skip_spaces(rest);
  return rest.empty() || rest.starts_with(',') ? name : std::string{};
}

}  // namespace

char parse_byte(std::string_view flag, const std::string& given) {
  if (given == "\\t" || given == "tab") return '\t';
  if (given.size() == 1) return given.front();
  throw mistake{std::string{flag} + " is a single one-byte character, or \"tab\", not \"" + given +
                '"'};
}

std::vector<std::string> parse_names(std::string_view flag, std::string_view given) {
  std::vector<std::string> names;
  for (std::string_view rest = given;; rest.remove_prefix(1)) {
    names.push_back(take_name(rest));
    if (names.back().empty()) {
      throw mistake{std::string{flag} + " takes names such as id,\"last, first\", not '" +
                    std::string{given} + '\''};
    }
    if (rest.empty()) return names;
  }
}

std::chrono::milliseconds parse_duration(std::string_view flag, std::string_view given) {
  using namespace std::chrono_literals;
  constexpr std::array<std::pair<std::string_view, std::chrono::seconds>, 5> units{
      {{"", 1s}, {"s", 1s}, {"m", 1min}, {"h", 1h}, {"d", 24h}}};
  double count = 0;
  const char* const end = given.data() + given.size();
  const auto parsed = std::from_chars(given.data(), end, count, std::chars_format::fixed);
  for (const auto& [name, unit] : units) {
    const auto time = count * unit;
    if (name == std::string_view{parsed.ptr, end} && time > 0s && time <= std::chrono::days{365}) {
      return std::chrono::ceil<std::chrono::milliseconds>(time);
    }
  }
  throw mistake{std::string{flag} + " is a time above 0 and up to 365d, such as 90s, 1.5m or 2h, " +
                "not \"" + std::string{given} + '"'};
}

std::optional<std::uint32_t> parse_count(std::string_view given) {
  std::uint32_t count = 0;
  const char* const end = given.data() + given.size();
  const auto parsed = std::from_chars(given.data(), end, count);
  if (parsed.ec != std::errc{} || parsed.ptr != end || count == 0) return std::nullopt;
  return count;
}

}  // namespace pgflume::tools
