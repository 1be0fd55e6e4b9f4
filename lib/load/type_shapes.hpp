#pragma once

#include <vector>

#include <pgflume/connection.hpp>

#include "format/records.hpp"

namespace pgflume::transfer {

/// Fills in each column's `shape` from the catalog.
void read_type_shapes(connection& db, std::vector<format::table_column>& columns);

}  // namespace pgflume::transfer
