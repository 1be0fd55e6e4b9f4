#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/summary.hpp>

#include "session/machine.hpp"
#include "wire/block.hpp"

namespace pgflume::detail {

/// A full result: the read buffers that its rows arrived in, and a pointer to each row. The result
/// of a look-up fits into the object itself.
struct result_storage {
  // A defaulted constructor would have `make_shared` zero the room for small results.
  // NOLINTNEXTLINE(*-member-init,*-use-equals-default)
  result_storage() noexcept {}

  /// Takes the batch that `source` has just delivered.
  void append(session::machine& source);

  std::span<const char* const> rows() const noexcept {
    return {index_.size() == 0 ? &only_row_ : reinterpret_cast<const char* const*>(index_.data()),
            row_count_};
  }

  std::shared_ptr<const column_list> columns;
  summary ending;

 private:
  const char* keep_bytes(session::machine& source);

  std::vector<std::shared_ptr<const wire::block>> blocks_;
  /// Empty until there are two rows.
  wire::block index_;
  const char* only_row_ = nullptr;
  std::size_t row_count_ = 0;
  std::size_t byte_count_ = 0;
  std::array<char, 256> first_bytes_;
};

/// The columns of a statement that returns no result.
const column_list& no_columns() noexcept;

}  // namespace pgflume::detail
