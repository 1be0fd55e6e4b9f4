#pragma once

#include <vector>

#include <pgflume/detail/query_state.hpp>

#include "wire/write_buffer.hpp"

namespace pgflume::session {

enum class purpose {
  read_rows,  ///< Run the statement and deliver its rows.
  execute,    ///< Run it and drop them.
  describe,   ///< Only learn its columns.
};

/// Borrows, and is needed only while the exchange starts.
struct request {
  purpose goal;
  const detail::query_state& query;
};

/// What the server owes for the messages sent, in order. An error skips ahead to `ready`.
enum class reply {
  parsed,
  parameters_described,
  bound,
  described,
  described_if_any,  ///< The simple protocol has no NoData.
  completed,         ///< Rows, then CommandComplete.
  copy_out_ended,
  copy_in_refused,
  ready,
};

/// Writes the request's messages and lists the replies to them.
void encode(const request& wanted, wire::write_buffer& out, std::vector<reply>& replies);

}  // namespace pgflume::session
