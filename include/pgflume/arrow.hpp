#pragma once

// Rows as Arrow's C stream interface. This needs no Arrow library.

#include <exception>

#include <pgflume/arrow_abi.hpp>
#include <pgflume/arrow_options.hpp>
#include <pgflume/connection.hpp>
#include <pgflume/detail/api.hpp>
#include <pgflume/table_export.hpp>

// Whoever ends up with a stream must call its `release`, which stops the query. It is for one
// thread at a time. Its schemas and batches may outlive it, and be released on any thread.
//
// A bad option, or SQL that cannot be described, is thrown. Later, `get_next` fails for good, with
// EINVAL for a value that its Arrow type cannot hold, ECANCELED, ENOMEM, or else EIO.
namespace pgflume {

/// A statement's rows. `db` must outlive the stream, and is busy until that ends. A write commits
/// only if the stream is read to its end. Inside the caller's transaction, an early release reads
/// and drops the rest, since a cancel would abort the transaction.
[[nodiscard]] PGFLUME_API ArrowArrayStream arrow_stream(connection& db, const query& statement,
                                                        const arrow_options& options = {});

/// The same, as a stream that owns its connection.
[[nodiscard]] PGFLUME_API ArrowArrayStream arrow_stream(connection&& db, const query& statement,
                                                        const arrow_options& options = {});

/// A table or view as of one moment, read by threads of the stream's own; with several jobs in no
/// set order. Of `reading.each` the format and the modes do not count, and the monitor must outlive
/// the stream. An early release cancels the monitor. The timeout runs until the last row is read
/// from the server, so a slow consumer counts towards it.
[[nodiscard]] PGFLUME_API ArrowArrayStream
arrow_table_stream(const connector& connect, const table_selection& table,
                   const table_export_options& reading = {}, const arrow_options& options = {});

/// The exception that made one of these streams fail. Null if it has not, or is another's.
PGFLUME_API std::exception_ptr failure_of(const ArrowArrayStream& stream) noexcept;

}  // namespace pgflume
