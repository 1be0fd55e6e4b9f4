#pragma once

// Loads from Arrow's C stream interface. This needs no Arrow library.

#include <string_view>

#include <pgflume/arrow_abi.hpp>
#include <pgflume/load.hpp>

namespace pgflume {

/// Loads the stream's rows as `load_table` loads a file's. Columns meet by name, and each value
/// arrives exactly, or is a bad record. It takes the stream over and releases it, also if it
/// throws. Threads of the load's read the stream and release its batches.
PGFLUME_API load_summary load_arrow(connection& db, std::string_view table,
                                    ArrowArrayStream& batches, const load_options& options = {});

/// The same on connections of its own.
PGFLUME_API load_summary load_arrow(const connector& connect, std::string_view table,
                                    ArrowArrayStream& batches, const load_options& options = {});

}  // namespace pgflume
