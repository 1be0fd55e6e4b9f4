#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <pgflume/detail/query_state.hpp>

namespace pgflume::wire {

/// A large parameter on its way out, from where it lies or from its source.
class outgoing_value {
 public:
  /// Throws `usage_error` for a source that has been read.
  explicit outgoing_value(detail::large_value value);

  /// Empty at the end. Throws what the source throws, and `connection_error` if it has too few
  /// bytes or too many: the message is then half sent.
  std::string_view unsent();
  void consume(std::size_t bytes) noexcept { sent_ += bytes; }

 private:
  void read_piece();
  [[noreturn]] void refuse_size(const std::string& found) const;

  detail::large_value value_;
  std::string piece_;
  std::size_t piece_start_ = 0;
  std::size_t read_ = 0;
  std::size_t sent_ = 0;
  bool has_begun_ = false;
};

}  // namespace pgflume::wire
