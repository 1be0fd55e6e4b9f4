#pragma once

#include <algorithm>
#include <cstddef>
#include <stdexcept>
#include <string_view>
#include <vector>

#include <pgflume/query.hpp>

#include "session/machine.hpp"
#include "support/messages.hpp"

namespace pgflume::test {

/// Turns a machine with given bytes in place of a server.
struct replay {
  explicit replay(std::size_t limit = std::size_t{1} << 30, const query& statement = "table t")
      : protocol(limit) {
    protocol.start({session::purpose::read_rows, detail::access::state(statement)});
  }

  /// Says whether the exchange is over.
  bool feed(std::string_view bytes) {
    for (;;) {
      const session::action next = protocol.next();
      if (next == session::action::done) return true;
      if (next == session::action::notice) ++notices;
      if (next == session::action::deliver) {
        for (const row_view row : protocol.batch()) rows.push_back(fields_of(row));
      }
      if (next != session::action::transfer) continue;
      if (bytes.empty()) return false;
      const std::span<char> space = protocol.input_space();
      const std::size_t copied = bytes.copy(space.data(), space.size());
      protocol.received(copied);
      bytes.remove_prefix(copied);
    }
  }

  session::machine protocol;
  std::vector<fields> rows;
  int notices = 0;
};

}  // namespace pgflume::test
