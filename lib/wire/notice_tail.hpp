#pragma once

#include <cstddef>
#include <optional>
#include <string_view>

namespace pgflume::wire {

/// libpq may have read into a notice or a setting that followed the login, and no call tells. Of
/// the first bytes after the login, this many are the rest of such a message: usually none. Nothing
/// means that it takes more bytes to tell.
std::optional<std::size_t> size_of_notice_tail(std::string_view bytes) noexcept;

}  // namespace pgflume::wire
