#include <pgflume/load.hpp>

#include "load/from_files/file_source.hpp"
#include "load/load_job.hpp"

namespace pgflume {
namespace {

// `Server` is a connection or a connector.
template <class Server>
load_summary load_stream(Server& server, std::string_view table, byte_source& bytes,
                         const load_options& options) {
  transfer::file_source source{[&](const std::string& /*identity*/) {
    return std::vector<transfer::planned_input>{
        {"the input", &bytes, {}, options.input, options.packing}};
  }};
  return transfer::run_load(server, table, source, options);
}

template <class Server>
load_summary load_paths(Server& server, std::string_view table,
                        const std::vector<std::filesystem::path>& files,
                        const load_options& options) {
  if (files.empty()) throw usage_error{"a load needs at least one file"};
  transfer::file_source source{
      [&](const std::string& identity) { return transfer::plan_inputs(files, identity, options); }};
  return transfer::run_load(server, table, source, options);
}

}  // namespace

record_error::record_error(const std::string& message, std::uint64_t line,
                           std::optional<diagnostic> fields)
    : value_error(message),
      line_(line),
      fields_(fields ? std::make_shared<diagnostic>(std::move(*fields)) : nullptr) {}

load_summary load_table(connection& db, std::string_view table, byte_source& source,
                        const load_options& options) {
  return load_stream(db, table, source, options);
}

load_summary load_table(const connector& connect, std::string_view table, byte_source& source,
                        const load_options& options) {
  return load_stream(connect, table, source, options);
}

load_summary load_files(connection& db, std::string_view table,
                        const std::vector<std::filesystem::path>& files,
                        const load_options& options) {
  return load_paths(db, table, files, options);
}

load_summary load_files(const connector& connect, std::string_view table,
                        const std::vector<std::filesystem::path>& files,
                        const load_options& options) {
  return load_paths(connect, table, files, options);
}

}  // namespace pgflume
