#pragma once

namespace pgflume {

/// Whether a connection can take a query.
enum class connection_state {
  idle,                ///< Ready, outside a transaction.
  in_transaction,      ///< Ready, inside one.
  failed_transaction,  ///< Ready, but only for a rollback.
  busy,                ///< A query is running.
  closed,
};

}  // namespace pgflume
