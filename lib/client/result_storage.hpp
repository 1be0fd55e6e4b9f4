// Where rows stay after their batch has been delivered.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <vector>

#include <pgflume/batch_view.hpp>
#include <pgflume/detail/view_check.hpp>
#include <pgflume/summary.hpp>

#include "session/machine.hpp"
#include "wire/block.hpp"

// The program may be sanitized though the library is not.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(
    const volatile void*, std::size_t);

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

/// The batch itself, or under AddressSanitizer a view of `copy`.
inline batch_view lend(batch_view batch, const column_list* columns, lent_copy& copy) noexcept {
  if (&__asan_poison_memory_region == nullptr || batch.empty()) return batch;
  const std::string_view messages{copy.of(access::message(batch), batch.size_bytes()),
                                  batch.size_bytes()};
  return access::make<batch_view>(messages, batch.size(), columns, (*batch.begin()).index());
}

}  // namespace pgflume::detail
