// The calls that write files. Each takes the same steps for every format.
#include <pgflume/arrow_export.hpp>

#include "base/pending_output.hpp"
#include "export/arrow/plan.hpp"
#include "export/export_directory.hpp"
#include "export/query_job.hpp"
#include "export/table_job.hpp"
#include "export/text/plan.hpp"

namespace pgflume {
namespace {

using exporter::export_file;
using exporter::export_format;

job_stats table_to_sink(const export_format& format, const connector& connect,
                        const table_selection& table, byte_sink& sink,
                        const table_export_options& options) {
  detail::pending_output output{sink};
  exporter::check_request(connect, options);
  format.check_options();
  if (options.max_file_size) throw usage_error{"only a directory's parts can have a largest size"};
  const detail::job_handle job{options.each.monitor, options.timeout};
  return job.run([&] {
    job->begin();
    exporter::table_job reading{connect, {table}, format, options, *job};
    const std::unique_ptr<export_file> file = reading.plan(0).open(sink, *job);
    file->fill([&] {
      reading.run([&](std::size_t /*table*/, jobs::work_meter& meter) {
        return file->make_consumer(meter);
      });
    });
    file->finish();
    output.finish();
    return job->end();
  });
}

job_stats tables_to_directory(const export_format& format, const connector& connect,
                              const std::vector<table_selection>& tables,
                              const std::filesystem::path& directory, compression packing,
                              const table_export_options& options) {
  exporter::check_request(connect, options);
  format.check_options();
  if (tables.empty()) throw usage_error{"there is no table to export"};
  if (options.max_file_size == 0) throw usage_error{"a part's largest size must be above 0"};
  const detail::job_handle job{options.each.monitor, options.timeout};
  return job.run([&] {
    job->begin();
    exporter::table_job reading{connect, tables, format, options, *job};
    exporter::write_directory(directory, packing, reading, options, *job);
    return job->end();
  });
}

}  // namespace

job_stats export_query(connection& db, const query& statement, byte_sink& sink,
                       const export_options& options) {
  return exporter::query_to_sink(exporter::text_format(options), db, statement, sink, options);
}

job_stats export_table(const connector& connect, const table_selection& table, byte_sink& sink,
                       const table_export_options& options) {
  return table_to_sink(exporter::text_format(options.each), connect, table, sink, options);
}

job_stats export_tables(const connector& connect, const std::vector<table_selection>& tables,
                        const std::filesystem::path& directory, compression packing,
                        const table_export_options& options) {
  return tables_to_directory(exporter::text_format(options.each), connect, tables, directory,
                             packing, options);
}

job_stats export_query_as_arrow(connection& db, const query& statement, byte_sink& sink,
                                const arrow_output& output, const export_options& options) {
  return exporter::query_to_sink(exporter::arrow_format(output, options), db, statement, sink,
                                 options);
}

job_stats export_table_as_arrow(const connector& connect, const table_selection& table,
                                byte_sink& sink, const arrow_output& output,
                                const table_export_options& options) {
  return table_to_sink(exporter::arrow_format(output, options.each), connect, table, sink, options);
}

job_stats export_tables_as_arrow(const connector& connect,
                                 const std::vector<table_selection>& tables,
                                 const std::filesystem::path& directory, const arrow_output& output,
                                 const table_export_options& options) {
  return tables_to_directory(exporter::arrow_format(output, options.each), connect, tables,
                             directory, compression::none, options);
}

}  // namespace pgflume
