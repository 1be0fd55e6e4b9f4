#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/query.hpp>
#include <pgflume/result.hpp>

#include "client/copy_in/table_column.hpp"
#include "client/type_catalog.hpp"

// A table's columns and their types, in one statement. Nothing here waits for the server.
namespace pgflume::client {

struct table_description {
  /// A query whose description gives the columns' present types. A look-up may be out of date, if
  /// it held no lock or read an old snapshot.
  std::string probe_sql() const;
  /// Throws `type_error` unless the probe's columns have these types.
  void confirm(const column_list& probed) const;

  /// Quoted, with its schema.
  std::string identity;
  std::vector<table_column> columns{};
  type_catalog catalog{};
};

std::vector<std::string> names_of(const std::vector<table_column>& columns);

/// A table's OID from the parameter $1. Casting from text keeps a name made of digits from being
/// taken for an OID.
inline constexpr const char* table_by_id_sql = "$1::pg_catalog.oid";
inline constexpr const char* table_by_name_sql =
    "$1::pg_catalog.text::pg_catalog.regclass::pg_catalog.oid";

query columns_lookup(oid table);
/// Leaves out the names and defaults of types, which only files need.
query columns_lookup(std::string_view table);

/// The binary form of `regclass` and its kin means nothing in another database, so it counts only
/// with `takes_oids`.
table_description read_columns(const result& found, bool takes_oids);

/// `confirm_identity()` throws unless this statement's result shows that the name still stands for
/// the table. It gives the ID of the server's process.
query identity_check(const std::string& identity, oid table);
std::int32_t confirm_identity(const result& found, const std::string& identity);

}  // namespace pgflume::client
