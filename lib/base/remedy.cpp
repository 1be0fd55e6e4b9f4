#include <pgflume/remedy.hpp>

#include <utility>

#include "base/remedy_text.hpp"

namespace pgflume {

std::vector<remedy> remedies_in(message_view message) {
  return {message.remedies_.begin(), message.remedies_.end()};
}

message_text::message_text(const char* text) : text_(text) {}

message_text::message_text(std::string text) noexcept : text_(std::move(text)) {}

message_text::message_text(std::string_view text) : text_(text) {}

message_text::message_text(message_view message)
    : text_(message), remedies_(remedies_in(message)) {}

message_text& message_text::operator+=(const message_text& more) {
  // The copy comes first, since `more` may be this message.
  std::vector<remedy> added = more.remedies_;
  const std::size_t start = text_.size();
  text_ += more.text_;
  for (remedy& each : added) {
    each.position += start;
    remedies_.push_back(std::move(each));
  }
  return *this;
}

message_text remedy_text(std::string_view option, std::string_view value) {
  std::string text = '`' + std::string{option};
  if (!value.empty()) text.append(" = ").append(value);
  text += '`';
  const remedy advised{std::string{option}, std::string{value}, 0, text.size()};
  return message_view{text, {&advised, 1}};
}

}  // namespace pgflume
