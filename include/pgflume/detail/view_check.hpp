#pragma once

#include <cstddef>
#include <cstdlib>
#include <cstring>
#include <memory>

#include <pgflume/detail/layout.hpp>
#include <pgflume/row_view.hpp>

// A read buffer is never freed, so AddressSanitizer cannot tell a stale view of it. Under that
// tool, rows are therefore lent from a copy, which is freed when their time is up.
namespace pgflume::detail {

#if defined(__SANITIZE_ADDRESS__)
#define PGFLUME_CHECKS_VIEWS true
#elif defined(__has_feature)
#define PGFLUME_CHECKS_VIEWS __has_feature(address_sanitizer)
#else
#define PGFLUME_CHECKS_VIEWS false
#endif

class lent_copy {
 public:
  /// Gives the copy of these messages, which it makes unless it has one. Without memory, it gives
  /// the original.
  const char* of(const char* messages, std::size_t size) noexcept {
    if (!copy_) {
      copy_.reset(static_cast<char*>(std::malloc(size + row_padding)));
      if (copy_) std::memcpy(copy_.get(), messages, size + row_padding);
    }
    return copy_ ? copy_.get() : messages;
  }
  void end() noexcept { copy_.reset(); }

 private:
  struct release {
    void operator()(char* bytes) const noexcept { std::free(bytes); }
  };
  std::unique_ptr<char, release> copy_;
};

/// The row as it is to be read by a `Reader`. This does nothing unless the caller is sanitized.
template <class Reader>
[[gnu::always_inline]] inline row_view lend(row_view view,
                                            [[maybe_unused]] lent_copy& copy) noexcept {
  if constexpr (PGFLUME_CHECKS_VIEWS && Reader::borrows) {
    const char* const message = access::message(view);
    return access::make<row_view>(copy.of(message, message_size(message)), &view.columns(),
                                  view.index());
  } else {
    return view;
  }
}

/// Passes each row of a batch to `accept`, which must be done with its views when it returns.
template <class Reader, class Batch, class Accept>
[[gnu::always_inline]] inline void read_each(const Batch& batch, const Reader& read,
                                             Accept&& accept) {
  for (const row_view view : batch) {
    lent_copy copy;
    accept(read(lend<Reader>(view, copy)));
  }
}

}  // namespace pgflume::detail
