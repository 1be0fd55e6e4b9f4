#include "session/settings.hpp"

#include <algorithm>

#include <pgflume/error.hpp>

namespace pgflume::session {
namespace {

// PostgreSQL reports about fifteen.
constexpr std::size_t most_settings = 1000;

char lower(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

}  // namespace

std::size_t settings::position_of(std::string_view name) const noexcept {
  const auto found = std::find_if(entries_.begin(), entries_.end(), [name](const auto& entry) {
    return std::equal(name.begin(), name.end(), entry.first.begin(), entry.first.end(),
                      [](char left, char right) { return lower(left) == lower(right); });
  });
  return static_cast<std::size_t>(found - entries_.begin());
}

void settings::set(std::string_view name, std::string_view value) {
  const std::size_t position = position_of(name);
  if (position == most_settings) throw protocol_error{"the server reported over 1000 settings"};
  if (position == entries_.size()) entries_.emplace_back(name, "");
  entries_[position].second = value;
  ++changes_;
  if (name == "standard_conforming_strings") {
    strings_ = value == "off" ? backslashes::escape : backslashes::are_text;
  }
}

std::optional<std::string_view> settings::get(std::string_view name) const noexcept {
  const std::size_t position = position_of(name);
  if (position == entries_.size()) return std::nullopt;
  return entries_[position].second;
}

}  // namespace pgflume::session
