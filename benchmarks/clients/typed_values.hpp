#pragma once

// The C++ values that every typed contender arrives at, and how they enter a digest.

#include <array>
#include <bit>
#include <chrono>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string_view>

#include "client.hpp"

namespace bench {

using date = std::chrono::sys_days;
using instant = std::chrono::sys_time<std::chrono::microseconds>;
using uuid_octets = std::array<std::uint8_t, 16>;

enum class table { events, lineitem };

inline table table_of(const job& work) {
  if (work.sql == "select * from events") return table::events;
  if (work.sql == "select * from lineitem") return table::lineitem;
  throw std::invalid_argument{"not built for the columns of: " + work.sql};
}

void add_value(auto& digest, std::integral auto value) {
  digest.add_number(static_cast<std::uint64_t>(value));
}
void add_value(auto& digest, double value) {
  digest.add_number(std::bit_cast<std::uint64_t>(value));
}
void add_value(auto& digest, std::string_view text) { digest.add_field(text); }
void add_value(auto& digest, date day) { add_value(digest, day.time_since_epoch().count()); }
void add_value(auto& digest, instant time) { add_value(digest, time.time_since_epoch().count()); }
void add_value(auto& digest, const uuid_octets& octets) {
  for (const auto half : std::bit_cast<std::array<std::uint64_t, 2>>(octets)) {
    digest.add_number(half);
  }
}
void add_value(auto& digest, const std::optional<double>& value) {
  if (value) {
    add_value(digest, *value);
  } else {
    digest.add_null();
  }
}

/// Every value counts, so that no compiler can drop its decoding.
void add_row(auto& digest, const auto&... values) {
  (add_value(digest, values), ...);
  digest.end_row();
}

}  // namespace bench
