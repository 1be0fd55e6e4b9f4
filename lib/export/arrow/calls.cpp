#include "export/arrow/plan.hpp"
#include "export/exporter.hpp"

namespace pgflume {

using transfer::arrow_format;

job_stats export_query_as_arrow(connection& db, const query& statement, byte_sink& sink,
                                const arrow_output& output, const export_options& options) {
  return transfer::query_to_sink(arrow_format{output, options}, db, statement, sink, options);
}

job_stats export_table_as_arrow(const connector& connect, const table_selection& table,
                                byte_sink& sink, const arrow_output& output,
                                const table_export_options& options) {
  return transfer::table_to_sink(arrow_format{output, options.each}, connect, table, sink, options);
}

job_stats export_tables_as_arrow(const connector& connect,
                                 const std::vector<table_selection>& tables,
                                 const std::filesystem::path& directory, const arrow_output& output,
                                 const table_export_options& options) {
  return transfer::tables_to_directory(arrow_format{output, options.each}, connect, tables,
                                       directory, compression::none, options);
}

}  // namespace pgflume
