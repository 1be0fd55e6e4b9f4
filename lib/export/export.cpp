#include <pgflume/export.hpp>

#include "export/export_plan.hpp"
#include "export/query_scope.hpp"
#include "format/write/failed_ending.hpp"

namespace pgflume {

job_stats export_query(connection& db, const query& statement, byte_sink& sink,
                       const export_options& options) {
  const detail::job_handle job{options.monitor};
  const detail::job_state::enrolment enrolled{*job, db};
  job->begin();

  transfer::query_scope scope{db, statement, options};
  const transfer::export_plan plan{db, statement, options, *job};
  format::guarded_stream output{sink, options.output};
  plan.write_header(output);
  output.fill([&] { plan.write_rows(db, statement, output, {scope.on_failure()}); });
  plan.check_settings(db);
  scope.commit();
  plan.write_trailer(output);
  output.finish();
  return job->end();
}

}  // namespace pgflume
