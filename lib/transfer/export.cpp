#include <pgflume/export.hpp>

#include "base/pending_output.hpp"
#include "transfer/export_plan.hpp"
#include "transfer/query_scope.hpp"

namespace pgflume {

job_stats export_query(connection& db, const query& statement, byte_sink& sink,
                       const export_options& options) {
  const detail::job_handle job{options.monitor};
  const detail::job_state::enrolment enrolled{*job, db};
  job->begin();

  transfer::query_scope scope{db, statement, options};
  const transfer::export_plan plan{db, statement, options, *job};
  detail::pending_output output{sink};
  plan.write_header(sink);
  plan.write_rows(db, statement, sink, {scope.on_failure()});
  plan.check_settings(db);
  scope.commit();
  plan.write_trailer(sink);
  output.finish();
  return job->end();
}

}  // namespace pgflume
