#pragma once

#include <atomic>
#include <string_view>

namespace pgflume::transfer {

/// Writes a failed stream's last bytes, though the pipe be full. Once `failure` is set, it gives up
/// on a reader who makes no room for three seconds. Returns whether all was written.
bool write_last(int descriptor, std::string_view bytes, const std::atomic<int>& failure) noexcept;

}  // namespace pgflume::transfer
