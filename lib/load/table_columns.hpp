#pragma once

#include <string_view>

#include <pgflume/query.hpp>
#include <pgflume/result.hpp>

#include "client/type_catalog.hpp"
#include "load/table_description.hpp"

// A table's columns and their types, in one statement. Nothing here waits for the server.
namespace pgflume::transfer {

query columns_lookup(oid table);
/// Leaves out the names and defaults of types, which only files need.
query columns_lookup(std::string_view table);

/// Also fills `catalog`. The binary form of `regclass` and its kin means nothing in another
/// database, so it counts only with `takes_oids`.
table_description read_columns(const result& found, bool takes_oids, client::type_catalog& catalog);

}  // namespace pgflume::transfer
