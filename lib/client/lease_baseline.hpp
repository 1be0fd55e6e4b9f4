#pragma once

#include <map>
#include <string>
#include <vector>

#include <pgflume/connection_options.hpp>
#include <pgflume/detail/query_state.hpp>
#include <pgflume/query_event.hpp>

namespace pgflume::detail {

/// What a pool's hook left in a session.
struct lease_baseline {
  struct statement {
    std::string made_at;
    /// Otherwise it may go when its handle does.
    bool is_from_sql = false;
  };

  notice_handler on_notice;
  query_handler on_query;
  /// These bring it back to a cleared session. Nothing if none can.
  std::optional<std::vector<query_state>> repeated;
  /// Gives a digest of the role and the settings, and what that was after the hook.
  query_state digest_query;
  std::string digest;
  /// Prepared, by name. A reset leaves them alone.
  std::map<std::string, statement, std::less<>> statements;
};

}  // namespace pgflume::detail
