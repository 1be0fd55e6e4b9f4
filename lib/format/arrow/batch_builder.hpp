#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string_view>
#include <vector>

#include "format/arrow/column_builder.hpp"

namespace pgflume::format::arrow {

/// Gathers rows into record batches. It is of no use once it has thrown.
class batch_builder {
 public:
  /// `fields` must outlive it.
  batch_builder(const std::vector<field>& fields, std::size_t batch_bytes);
  batch_builder(const batch_builder&) = delete;
  batch_builder& operator=(const batch_builder&) = delete;
  ~batch_builder() { pool_->close(); }

  /// Takes whole, validated DataRow messages, followed by `detail::row_padding` bytes, off the
  /// front, and adds them to `row_count`. If any are left, the batch is full. Throws `value_error`.
  void append(std::string_view& messages, std::uint64_t& row_count);

  bool empty() const noexcept { return rows_ == 0; }
  std::size_t size_bytes() const noexcept;
  /// Starts afresh.
  owned_array finish();

 private:
  void append_columns(cursors rows, std::uint64_t rows_before);

  const std::vector<field>& fields_;
  std::size_t batch_bytes_;
  /// The most that a row without arrays grows on its way from the wire.
  std::size_t row_growth_ = 0;
  std::shared_ptr<block_pool> pool_;
  std::vector<std::unique_ptr<column_builder>> columns_;
  std::size_t rows_ = 0;
};

}  // namespace pgflume::format::arrow
