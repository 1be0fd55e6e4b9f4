#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "format/records.hpp"

// The table and the COPY, as every kind of load sees them. Nothing here waits for the server.
namespace pgflume::transfer {

std::vector<std::string> names_of(const std::vector<format::table_column>& columns);

struct table_description {
  /// A query whose description gives the columns' present types. A look-up may be out of date, if
  /// it held no lock or read an old snapshot.
  std::string probe_sql() const;
  /// Throws `type_error` unless the probe's columns have these types.
  void confirm(const column_list& probed) const;

  /// Quoted, with its schema.
  std::string identity;
  std::vector<format::table_column> columns{};
};

/// A COPY FROM STDIN. Its data is the header, the rows and the trailer.
struct copy_command {
  std::string sql() const;
  std::string_view header() const noexcept;
  std::string_view trailer() const noexcept;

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
};

}  // namespace pgflume::transfer
