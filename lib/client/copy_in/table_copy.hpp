#pragma once

#include <string>
#include <string_view>
#include <vector>

#include <pgflume/detail/exchange.hpp>

namespace pgflume::client {

/// The COPY FROM STDIN by which every load's rows travel. It never waits, so either driver can
/// run it.
struct table_copy {
  std::string sql() const;
  /// Queues rows in this format, which need not end with a whole one.
  void add(detail::exchange& running, std::string_view rows);
  void end(detail::exchange& running);

  /// As SQL.
  std::string table;
  /// Empty for all.
  std::vector<std::string> columns{};
  wire_format format = wire_format::text;
  bool freezes = false;
  /// Of text rows, unless it is the session's.
  std::string encoding{};
  /// SQL for WHERE, or empty.
  std::string condition{};
  bool has_begun = false;
};

}  // namespace pgflume::client
