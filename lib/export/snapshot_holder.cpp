#include <pgflume/table_export.hpp>

#include "export/table_snapshot.hpp"
#include "jobs/lock_watch.hpp"

namespace pgflume {

struct snapshot_holder::state {
  state(connection& db, const std::vector<table_selection>& tables)
      : held(db, tables, {}), id(held.export_id()) {}

  transfer::table_snapshot held;
  std::string id;
};

snapshot_holder::snapshot_holder(connection& db, const std::vector<std::string>& tables,
                                 job_monitor* monitor, const connector& watch_locks) {
  std::vector<table_selection> whole;
  whole.reserve(tables.size());
  for (const std::string& name : tables) whole.push_back({name});
  const detail::job_handle job{monitor};
  const detail::job_state::enrolment enrolled{*job, db};
  job->check();
  const transfer::lock_watch locks{watch_locks, *job, db};
  state_ = std::make_unique<state>(db, whole);
}

snapshot_holder::~snapshot_holder() = default;

const std::string& snapshot_holder::id() const noexcept { return state_->id; }

void snapshot_holder::release() { state_->held.commit(); }

}  // namespace pgflume
