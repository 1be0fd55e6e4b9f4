#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/summary.hpp>

#include "session/machine.hpp"
#include "wire/block.hpp"

namespace pgflume::detail {

/// A full result: the read buffers that its rows arrived in, and a pointer to each row.
struct result_storage {
  /// Takes the batch that `source` has just delivered.
  void append(session::machine& source);

  std::span<const char* const> rows() const noexcept {
    return {reinterpret_cast<const char* const*>(index_.data()), row_count_};
  }

  std::shared_ptr<const column_list> columns;
  summary ending;

 private:
  const char* keep_bytes(session::machine& source);

  std::vector<std::shared_ptr<const wire::block>> blocks_;
  wire::block index_;
  std::size_t row_count_ = 0;
  std::size_t byte_count_ = 0;
};

/// The columns of a statement that returns no result.
const column_list& no_columns() noexcept;

}  // namespace pgflume::detail
