#pragma once

#include <algorithm>
#include <cstring>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <pgflume/detail/layout.hpp>

#include "fuzz/fuzz.hpp"
#include "wire/read_buffer.hpp"
#include "wire/row_scan.hpp"

// The wire reader beside a plain one, which shares no code with it.
namespace pgflume::fuzz {

/// The size of the whole message at the front, or 0 if there is none.
inline std::size_t whole_message(std::string_view bytes) {
  if (bytes.size() < 5) return 0;
  std::string_view length = bytes.substr(1);
  const std::size_t size = std::size_t{take_number(length, 4)} + 1;
  return size >= 5 && size <= bytes.size() ? size : 0;
}

inline bool is_row_of(std::string_view message, std::size_t columns) {
  if (message.size() < 7 || message.front() != 'D') return false;
  message.remove_prefix(5);
  if (take_number(message, 2) != columns) return false;
  for (; columns > 0; --columns) {
    if (message.size() < 4) return false;
    const std::uint32_t length = take_number(message, 4);
    if (length == UINT32_MAX) continue;
    if (length > message.size()) return false;
    message.remove_prefix(length);
  }
  return message.empty();
}

/// The scanner takes exactly the well-formed rows, from the first DataRow on.
inline void check_row_scan(std::string_view stream, std::size_t limit) {
  while (whole_message(stream) != 0 && stream.front() != 'D') {
    stream.remove_prefix(whole_message(stream));
  }
  std::string_view count = stream.substr(std::min<std::size_t>(5, stream.size()));
  const std::size_t columns = take_number(count, 2);

  std::size_t rows = 0;
  std::string_view rest = stream;
  for (; whole_message(rest) <= limit && is_row_of(rest.substr(0, whole_message(rest)), columns);
       ++rows) {
    rest.remove_prefix(whole_message(rest));
  }
  std::vector<char> padded(stream.size() + detail::row_padding);
  std::copy(stream.begin(), stream.end(), padded.begin());
  const wire::row_run run = wire::scan_rows({padded.data(), stream.size()}, columns, limit);
  require(run.rows == rows && run.messages.size() == stream.size() - rest.size(),
          "the scanner agrees with a plain parser");
}

/// Takes each byte as an order. A read is kilobytes long, so that the buffer has to grow and move.
inline void check_read_buffer(std::string_view orders) {
  wire::read_buffer buffer;
  std::string expected;
  std::vector<std::pair<std::shared_ptr<const wire::block>, std::string_view>> kept;
  std::string kept_copy;
  std::size_t most = 0;
  for (const char order : orders.substr(0, 24)) {
    const std::size_t amount = (std::size_t{static_cast<unsigned char>(order)} >> 2) << 12;
    if ((order & 3) == 0) {
      const std::string_view taken = buffer.unread().substr(0, 4 * amount);
      buffer.consume(taken.size());
      expected.erase(0, taken.size());
      if ((order & 4) != 0) {
        kept.emplace_back(buffer.retain(), taken);
        kept_copy += taken;
      }
    } else if (order == 1) {
      buffer.trim();
    } else {
      const std::span<char> space = buffer.prepare((order & 3) == 3 ? INT32_MAX : 0);
      require(!space.empty(), "there is room to read");
      const std::size_t count = std::min(space.size(), amount + 1);
      std::memset(space.data(), order, count);
      buffer.commit(count);
      expected.append(count, order);
      most += count;
    }
    require(buffer.unread() == expected, "the buffer holds what arrived");
    require(!kept.empty() || buffer.capacity() <= 4 * (most + wire::read_buffer::usual_size),
            "memory grows only as bytes arrive");
  }
  std::string_view copy = kept_copy;
  for (const auto& [owner, bytes] : kept) {
    require(copy.starts_with(bytes), "retained bytes are left alone");
    copy.remove_prefix(bytes.size());
  }
}

}  // namespace pgflume::fuzz
