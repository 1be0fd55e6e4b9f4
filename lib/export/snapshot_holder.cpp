#include <pgflume/table_export.hpp>

#include "export/table_snapshot.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume {

snapshot_holder::snapshot_holder(connection& db, const std::vector<std::string>& tables,
                                 job_monitor* monitor, const connector& watch_locks) {
  std::vector<table_selection> whole;
  whole.reserve(tables.size());
  for (const std::string& name : tables) whole.push_back({name});
  const detail::job_handle job{monitor};
  const detail::job_state::enrolment enrolled{*job, db};
  job->check();
  const transfer::lock_watch locks{watch_locks, *job, db};
  held_ = std::make_unique<transfer::table_snapshot>(db, whole, "");
  id_ = held_->export_id();
}

snapshot_holder::~snapshot_holder() = default;

void snapshot_holder::release() { held_->commit(); }

}  // namespace pgflume
