#pragma once

namespace pgflume {

enum class isolation_level { session_default, read_committed, repeatable_read, serializable };

enum class access_mode { session_default, read_write, read_only };

struct transaction_options {
  isolation_level isolation = isolation_level::session_default;
  access_mode access = access_mode::session_default;
};

}  // namespace pgflume
