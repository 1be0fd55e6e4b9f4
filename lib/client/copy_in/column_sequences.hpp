#pragma once

#include <string_view>

#include <pgflume/detail/sequence_mover.hpp>

// The sequences that a table's columns draw on, in one statement. Nothing here waits for the
// server.
namespace pgflume::client {

query sequences_lookup(oid table);
query sequences_lookup(std::string_view table);

/// Gives the sequences, and the table's ID if there are any.
detail::sequence_moves read_sequences(const result& found);

}  // namespace pgflume::client
