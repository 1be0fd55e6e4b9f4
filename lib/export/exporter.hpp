#pragma once

#include <pgflume/table_export.hpp>

#include "export/export_plan.hpp"

// The public calls, for any format.
namespace pgflume::transfer {

job_stats query_to_sink(const export_format& format, connection& db, const query& statement,
                        byte_sink& sink, const export_options& options);

job_stats table_to_sink(const export_format& format, const connector& connect,
                        const table_selection& table, byte_sink& sink,
                        const table_export_options& options);

job_stats tables_to_directory(const export_format& format, const connector& connect,
                              const std::vector<table_selection>& tables,
                              const std::filesystem::path& directory, compression packing,
                              const table_export_options& options);

}  // namespace pgflume::transfer
