// Runs one query of an export, and hands its rows to a consumer.
#pragma once

#include <functional>

#include "export/export_ending.hpp"
#include "export/export_plan.hpp"

namespace pgflume::exporter {

struct query_reading {
  /// The connection's last query may be given its ending, to send along.
  export_ending* ending = nullptr;
  /// A failure on the client's side cancels the query, unless the transaction must be spared.
  bool spares_transaction = false;
  /// Called between batches, and throws to stop the query.
  std::function<void()> check{};
};

/// Reads all rows of a query of the plan's shape, in the plan's fetch mode.
void read_query(connection& db, const query& statement, const export_plan& plan,
                row_consumer& consumer, jobs::work_meter& meter, const query_reading& how = {});

}  // namespace pgflume::exporter
