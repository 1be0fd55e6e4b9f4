#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include <pgflume/byte_sink.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/detail/exchange.hpp>

namespace pgflume::detail {

/// Writes the one field of a `purpose::read_field` exchange to a sink, for either driver. Unless it
/// finishes, the sink's output is marked as incomplete.
class PGFLUME_API field_copy {
 public:
  explicit field_copy(byte_sink& sink);
  field_copy(const field_copy&) = delete;
  field_copy& operator=(const field_copy&) = delete;
  ~field_copy();

  static row_formats formats() noexcept;
  /// After `described` or `rows`.
  void on(progress reached, const exchange& running);
  /// After `done`: the size, or nothing for NULL.
  std::optional<std::uint64_t> finish(const exchange& running);

 private:
  void check(const column_list& columns);

  byte_sink& sink_;
  std::unique_ptr<pending_output> pending_;
  std::uint64_t size_ = 0;
  bool has_row_ = false;
  bool is_null_ = false;
  bool has_version_byte_ = false;
};

}  // namespace pgflume::detail
