// Writes one share's files to a directory: parts for each thread and table, then the manifest.
#pragma once

#include <filesystem>

#include "export/table_job.hpp"

namespace pgflume::exporter {

/// Runs the job. A failure removes the share's parts. Throws as `directory_claim` does.
void write_directory(std::filesystem::path path, compression packing, table_job& reading,
                     const table_export_options& options, detail::job_state& job);

}  // namespace pgflume::exporter
