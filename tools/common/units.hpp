#pragma once

// Figures as people read them.

#include <chrono>
#include <cstdint>
#include <string>

namespace pgflume::tools {

using seconds = std::chrono::duration<double>;

/// 1,234,567
std::string with_commas(std::uint64_t number);
/// 12.35
std::string with_decimals(double number, int decimals);
/// "1 row", "1,200 rows"
std::string count_of(std::uint64_t number, const std::string& noun);
/// 0:07, 1:02:03
std::string as_clock(seconds time);
/// "12.3 MB/s", where a MB is a million bytes.
std::string as_rate(std::uint64_t bytes, seconds time);

}  // namespace pgflume::tools
