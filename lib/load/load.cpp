#include <pgflume/load.hpp>

#include "load/load_job.hpp"

namespace pgflume {
namespace {

void check_load_options(const load_options& options) {
  if (options.wire == wire_mode::copy) throw usage_error{"a load's wire mode is automatic or text"};
  if (options.jobs == 0) throw usage_error{"a load needs at least one job"};
  if (options.jobs > 1 && (options.truncate || options.on_conflict != conflict_action::fail)) {
    throw usage_error{
        "a load that truncates or settles conflicts needs one transaction, so one job"};
  }
}

}  // namespace

record_error::record_error(const std::string& message, std::uint64_t line,
                           std::optional<diagnostic> fields)
    : value_error(message),
      line_(line),
      fields_(fields ? std::make_shared<diagnostic>(std::move(*fields)) : nullptr) {}

load_summary load_table(const connector& connect, std::string_view table, byte_source& source,
                        const load_options& options) {
  check_load_options(options);
  return transfer::run_load(connect, table, options, [&](const std::string& /*identity*/) {
    return std::vector<transfer::planned_input>{
        {"the input", &source, {}, options.input, options.packing}};
  });
}

load_summary load_files(const connector& connect, std::string_view table,
                        const std::vector<std::filesystem::path>& files,
                        const load_options& options) {
  if (files.empty()) throw usage_error{"a load needs at least one file"};
  check_load_options(options);
  return transfer::run_load(connect, table, options, [&](const std::string& identity) {
    return transfer::plan_inputs(files, identity, options);
  });
}

}  // namespace pgflume
