#include "common/json_object.hpp"

namespace pgflume::tools {
namespace {

// The size of the character that starts `text`, or 0 if it is not UTF-8.
std::size_t utf8_size(std::string_view text) {
  const auto byte = [&](std::size_t at) {
    return at < text.size() ? static_cast<unsigned char>(text[at]) : 0U;
  };
  const unsigned lead = byte(0);
  if (lead < 0x80) return 1;
  if (lead < 0xC2 || lead > 0xF4) return 0;
  // These rule out overlong forms, surrogates, and what lies beyond U+10FFFF.
  if (byte(1) < (lead == 0xE0 ? 0xA0U : lead == 0xF0 ? 0x90U : 0x80U)) return 0;
  if (byte(1) > (lead == 0xED ? 0x9FU : lead == 0xF4 ? 0x8FU : 0xBFU)) return 0;
  const std::size_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  for (std::size_t at = 2; at < size; ++at) {
    if ((byte(at) & 0xC0U) != 0x80) return 0;
  }
  return size;
}

}  // namespace

std::string json_string(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string json = "\"";
  while (!text.empty()) {
    const std::size_t size = utf8_size(text);
    const auto first = static_cast<unsigned char>(text.front());
    if (size == 0) {
      json += "\\ufffd";
    } else if (first == '\n') {
      json += "\\n";
    } else if (first < ' ') {
      json.append("\\u00").append({digits[first / 16], digits[first % 16]});
    } else {
      if (first == '"' || first == '\\') json += '\\';
      json += text.substr(0, size);
    }
    text.remove_prefix(size == 0 ? 1 : size);
  }
  return json + '"';
}

json_object& json_object::add(std::string_view key, std::string_view json) {
  members_.append(members_.empty() ? "" : ", ").append(json_string(key)).append(": ").append(json);
  return *this;
}

json_object& json_object::add_count(std::string_view key, std::optional<std::uint64_t> count) {
  return add(key, count ? std::to_string(*count) : "null");
}

json_object& json_object::add_text(std::string_view key, std::optional<std::string_view> text) {
  return add(key, text ? json_string(*text) : "null");
}

json_object& json_object::add_flag(std::string_view key, bool flag) {
  return add(key, flag ? "true" : "false");
}

json_object& json_object::add_list(std::string_view key, const std::vector<json_object>& items) {
  std::string list;
  for (const json_object& each : items) {
    list.append(list.empty() ? "{" : ", {").append(each.members_).append("}");
  }
  return add(key, '[' + list + ']');
}

}  // namespace pgflume::tools
