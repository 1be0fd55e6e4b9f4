#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include <pgflume/export.hpp>

namespace pgflume::test {

struct collector final : byte_sink {
  void write(std::string_view bytes) override { all.append(bytes); }
  std::string all;
};

/// All that `export_query` writes.
inline std::string exported(connection& db, const query& statement, const export_options& options) {
  collector sink;
  export_query(db, statement, sink, options);
  return std::move(sink.all);
}

/// Empty if the two are equal. A failed test would otherwise print megabytes.
inline std::string first_difference(std::string_view actual, std::string_view expected) {
  if (actual == expected) return {};
  const auto ends = std::mismatch(actual.begin(), actual.end(), expected.begin(), expected.end());
  const auto at = static_cast<std::size_t>(ends.first - actual.begin());
  const std::size_t from = at - std::min<std::size_t>(at, 60);
  return "at byte " + std::to_string(at) + ":\n" + std::string{actual.substr(from, 120)} +
         "\ninstead of:\n" + std::string{expected.substr(from, 120)};
}

}  // namespace pgflume::test
