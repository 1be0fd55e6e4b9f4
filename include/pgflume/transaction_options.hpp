#pragma once

#include <string_view>

namespace pgflume {

/// As SQL's ISOLATION LEVEL.
enum class isolation_level { session_default, read_committed, repeatable_read, serializable };

/// As SQL's READ WRITE and READ ONLY.
enum class access_mode { session_default, read_write, read_only };

/// They hold for one transaction, and leave no session state.
struct transaction_options {
  isolation_level isolation = isolation_level::session_default;
  access_mode access = access_mode::session_default;
  /// Sees the data as another open transaction does: the result of its `pg_export_snapshot()`, or
  /// a `snapshot_holder`'s `id()`. The isolation is then repeatable read, unless it is set. The
  /// call that begins the transaction copies the text.
  std::string_view snapshot{};
};

}  // namespace pgflume
