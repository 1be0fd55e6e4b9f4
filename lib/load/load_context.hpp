// What the steps of a plan know of the table that they load.
#pragma once

#include <functional>
#include <vector>

#include "load/plan/rejects/reject_log.hpp"
#include "load/table_feed.hpp"

namespace pgflume::load {

struct load_context {
  const load_options& options;
  const load_target& target;
  table_feed& source;
  reject_log& rejects;
  detail::job_state& job;
  /// Throws once the load should stop.
  std::function<void()> check;
  /// All the tables and partitions that this transaction loads. Empty means only `target`.
  std::vector<oid> loaded_tables{};
};

}  // namespace pgflume::load
