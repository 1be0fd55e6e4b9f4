#include "wire/notice_tail.hpp"

#include "wire/message.hpp"

// A header is a type and a length, which starts with two zeros unless the message is huge. Within a
// notice's or a setting's text, two zeros come only at the end.
namespace pgflume::wire {
namespace {

constexpr std::size_t longest_tail = 30'000;

// Of what may come first: a reply, an error, or another message that needs no request.
bool starts_reply(std::string_view bytes) noexcept {
  return bytes.size() >= 3 && std::string_view{"13ACEGHINSTZ"}.find(bytes[0]) != bytes.npos &&
         bytes[1] == 0 && bytes[2] == 0;
}

// No server writes these in a notice, but a wild length or another protocol has them.
bool is_foreign(char byte) noexcept { return byte == '\xff' || byte == '\r'; }

}  // namespace

// What is neither a tail nor a message counts as no tail, and is refused as a message.
std::optional<std::size_t> size_of_notice_tail(std::string_view bytes) noexcept {
  if (bytes.size() < header_size) return std::nullopt;
  if (bytes[0] != 0 && bytes[1] == 0 && bytes[2] == 0) {
    // A notice's last letter and its two zeros look like a header too.
    return starts_reply(bytes.substr(3)) && bytes.size() > 6 && bytes[6] == 0 ? 3 : 0;
  }
  // Zeros at the very start are of the notice's own length.
  const std::size_t text_start = bytes.find_first_not_of('\0');
  for (std::size_t at = 1; at <= bytes.size(); ++at) {
    if (is_foreign(bytes[at - 1]) && at > text_start + 2) return 0;
    if (bytes[at - 1] != 0) continue;
    if (starts_reply(bytes.substr(at))) return at;
    if (at > 1 && at - 2 > text_start && bytes[at - 2] == 0) {
      const std::string_view next = bytes.substr(at);
      if (next.empty() || (next.size() < 3 && next[0] >= '1' && next[0] <= 'Z')) break;
      return 0;
    }
  }
  return bytes.size() > longest_tail ? std::optional<std::size_t>{0} : std::nullopt;
}

}  // namespace pgflume::wire
