#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include <pgflume/arrow_export.hpp>
#include <pgflume/table_export.hpp>

#include "common/login.hpp"
#include "common/report.hpp"

namespace pgflume::tools {

struct dump_options {
  bool has_query() const noexcept { return sql || query_file; }

  login server;
  /// At most one of these two is given. With neither, `filter` chooses tables.
  std::optional<std::string> sql;
  std::optional<std::string> query_file;
  table_filter filter;

  std::vector<std::string> columns;
  std::vector<std::string> parameters;
  std::string split_by;

  /// "-" is standard output.
  std::string output = "-";
  bool is_directory = false;
  compression packing = compression::none;
  /// Arrow and Parquet compress inside the file instead.
  std::optional<compression> inner_packing;
  /// Has an encoder, once that is loaded, only for those formats.
  arrow_output arrow;
  table_export_options job;
  report_options report;
  std::optional<std::chrono::milliseconds> timeout;

  /// Hold a snapshot of the tables instead of dumping them, while `command` runs if there is one.
  bool hold = false;
  std::vector<std::string> command;
};

/// Nothing if it has answered --help or --version. Throws `refusal`.
std::optional<dump_options> parse_options(int argc, const char* const* argv);

/// Throws `mistake` if the options of a dump make no sense together.
void check_combination(const dump_options& options);
/// The same, once it is known that there is more than one table.
void check_several_tables(const dump_options& options);

}  // namespace pgflume::tools
