#pragma once

#include <concepts>
#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/detail/layout.hpp>

namespace pgflume::wire {

/// The messages that a server sends after start-up.
enum class backend : char {
  parse_complete = '1',
  bind_complete = '2',
  close_complete = '3',
  notification = 'A',
  command_complete = 'C',
  data_row = 'D',
  error = 'E',
  copy_in_response = 'G',
  copy_out_response = 'H',
  empty_query = 'I',
  notice = 'N',
  parameter_status = 'S',
  row_description = 'T',
  ready_for_query = 'Z',
  copy_done = 'c',
  copy_data = 'd',
  no_data = 'n',
  portal_suspended = 's',
  parameter_description = 't',
};

/// The type byte and the length.
inline constexpr std::size_t header_size = 5;

struct message {
  backend type;
  std::string_view body;
};

/// The protocol's name for the message, for errors.
std::string_view name_of(backend type);

/// The whole size of the message that starts `bytes`, or 0 while its header is incomplete. Throws
/// `protocol_error` for an unknown type, a length impossible for the type, or one over `limit`.
std::size_t checked_size(std::string_view bytes, std::size_t limit);

[[noreturn]] void throw_malformed(backend type, std::string_view fault);

/// Takes a message's body apart. Every read is checked, and throws `protocol_error`.
class body_reader {
 public:
  explicit body_reader(message whole) noexcept : type_(whole.type), rest_(whole.body) {}

  template <std::integral T>
  T integer() {
    return detail::load_big_endian<T>(bytes(sizeof(T)).data());
  }
  std::string_view bytes(std::size_t count) {
    if (count > rest_.size()) throw_malformed(type_, "it ends too soon");
    const std::string_view taken{rest_.data(), count};
    rest_.remove_prefix(count);
    return taken;
  }
  /// Up to the next NUL, which is skipped.
  std::string_view text() {
    const std::string_view taken = bytes(rest_.find('\0'));
    rest_.remove_prefix(1);
    return taken;
  }
  void expect_end() const {
    if (!rest_.empty()) throw_malformed(type_, "it has bytes left over");
  }

 private:
  backend type_;
  std::string_view rest_;
};

}  // namespace pgflume::wire
