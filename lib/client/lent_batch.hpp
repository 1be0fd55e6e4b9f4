#pragma once

#include <pgflume/batch_view.hpp>
#include <pgflume/detail/view_check.hpp>

// The program may be sanitized though the library is not.
extern "C" [[gnu::weak, gnu::visibility("default")]] void __asan_poison_memory_region(
    const volatile void*, std::size_t);

namespace pgflume::detail {

/// The batch itself, or under AddressSanitizer a view of `copy`.
inline batch_view lend(batch_view batch, const column_list* columns, lent_copy& copy) noexcept {
  if (&__asan_poison_memory_region == nullptr || batch.empty()) return batch;
  const std::string_view messages{copy.of(access::message(batch), batch.size_bytes()),
                                  batch.size_bytes()};
  return access::make<batch_view>(messages, batch.size(), columns, (*batch.begin()).index());
}

}  // namespace pgflume::detail
