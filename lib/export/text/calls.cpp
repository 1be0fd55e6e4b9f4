#include "export/copy_statement.hpp"
#include "export/exporter.hpp"
#include "export/text/plan.hpp"

namespace pgflume {
namespace {

class text_export_format final : public transfer::export_format {
 public:
  explicit text_export_format(const export_options& options) : options_(options) {}

  void check_options() const override { format::check_options(options_.output); }

  transfer::plan_list plan(connection& db, const std::vector<query>& samples,
                           detail::job_state& job) const override {
    transfer::plan_list plans;
    for (const query& sample : samples) {
      job.check();
      if (options_.wire == wire_mode::copy) transfer::check_copy_can_run(sample, options_);
      plans.push_back(std::make_unique<transfer::text_plan>(db, sample, options_, job));
    }
    return plans;
  }

 private:
  const export_options& options_;
};

}  // namespace

job_stats export_query(connection& db, const query& statement, byte_sink& sink,
                       const export_options& options) {
  return transfer::query_to_sink(text_export_format{options}, db, statement, sink, options);
}

job_stats export_table(const connector& connect, const table_selection& table, byte_sink& sink,
                       const table_export_options& options) {
  return transfer::table_to_sink(text_export_format{options.each}, connect, table, sink, options);
}

job_stats export_tables(const connector& connect, const std::vector<table_selection>& tables,
                        const std::filesystem::path& directory, compression packing,
                        const table_export_options& options) {
  return transfer::tables_to_directory(text_export_format{options.each}, connect, tables, directory,
                                       packing, options);
}

}  // namespace pgflume
