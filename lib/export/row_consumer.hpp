#pragma once

#include <cstdint>
#include <string_view>

namespace pgflume::transfer {

/// Whole, validated messages from the server, followed by `detail::row_padding` bytes.
struct row_batch {
  std::string_view messages;
  /// The rows of the query before the first of these, and after the last.
  std::uint64_t first_row = 0;
  std::uint64_t end_row = 0;
};

/// Makes one format of the rows that one thread reads. They may come from several queries.
class row_consumer {
 public:
  row_consumer() = default;
  row_consumer(const row_consumer&) = delete;
  row_consumer& operator=(const row_consumer&) = delete;
  virtual ~row_consumer() = default;

  /// Takes rows off the front, and adds them to `first_row`. Any that it leaves come again after
  /// `pass_on()`. Throws `value_error` for a value that the format cannot hold.
  virtual void take(row_batch& rows) = 0;
  /// Writes what is ready, since the next rows may be long in coming.
  virtual void pass_on() = 0;
  /// After the last query, and never after a failure.
  virtual void finish() {}
};

}  // namespace pgflume::transfer
