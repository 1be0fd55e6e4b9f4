// Exports one statement on the caller's connection.
#pragma once

#include "export/export_plan.hpp"

namespace pgflume::exporter {

/// As `export_query()`, in any format.
job_stats query_to_sink(const export_format& format, connection& db, const query& statement,
                        byte_sink& sink, const export_options& options);

}  // namespace pgflume::exporter
