#pragma once

#include <cstddef>
#include <string_view>

namespace pgflume::wire {

/// Consecutive, complete and checked messages.
struct row_run {
  std::string_view messages;
  std::size_t rows = 0;
};

/// The DataRow messages at the start of `bytes`, each checked to hold exactly `columns` fields
/// that fill it. Stops before a message that is incomplete, of another type, over `limit` or
/// malformed, so that the rows ahead of a fault are delivered however the input was split.
/// `bytes` must be followed by `detail::row_padding` readable bytes.
row_run scan_rows(std::string_view bytes, std::size_t columns, std::size_t limit) noexcept;

/// The same for CopyData messages, which have no inner structure.
row_run scan_copy_data(std::string_view bytes, std::size_t limit) noexcept;

}  // namespace pgflume::wire
