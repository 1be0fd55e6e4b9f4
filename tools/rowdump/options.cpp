#include "rowdump/options.hpp"

#include <algorithm>
#include <filesystem>

#include <pgflume/version.hpp>

#include "common/command_line.hpp"
#include "common/login_flags.hpp"
#include "common/password.hpp"
#include "common/result_flag.hpp"
#include "rowdump/flags.hpp"

namespace pgflume::tools {
namespace {

constexpr const char* footer = R"(Examples:
  rowdump -d shop -c "select * from item" > item.tsv
  rowdump -d shop -t item --where 'price < $1' --param 10 --header -o cheap.csv.gz
  rowdump -d shop -t item -t sale -j 4 -F csv -o shop/
  rowdump -d shop -n public -T 'audit_*' --where 'sale: total > 0' -F binary -o dump/
  rowdump -d shop --hold -t sale -- parallel \
    'rowdump -d shop -t sale --snapshot $PGFLUME_SNAPSHOT --part {}/3 -o sale-{}.csv' ::: 1 2 3

The PG* variables, ~/.pgpass and service files work as in psql.
Exit status: 0 for a whole result, 1 for a failure, 2 for no connection.)";

// Only after --hold, since elsewhere "--" may be a value.
std::vector<std::string> take_command(std::vector<std::string>& arguments) {
  const auto hold = std::find(arguments.begin(), arguments.end(), "--hold");
  const auto dashes = std::find(hold, arguments.end(), "--");
  if (dashes == arguments.end()) return {};
  std::vector<std::string> command(dashes + 1, arguments.end());
  if (command.empty()) throw mistake{"no command follows --"};
  arguments.erase(dashes, arguments.end());
  return command;
}

void refuse_leftovers(const CLI::App& app) {
  std::vector<std::string> leftovers = app.remaining();
  std::erase(leftovers, "--");
  if (leftovers.empty()) return;
  const std::string first = without_secrets(leftovers.front());
  if (first.starts_with("--") || (first.starts_with('-') && first != "-" && app.count("-f") == 0)) {
    throw mistake{"unknown option " + first};
  }
  if (app.count("-f") > 0) {
    throw mistake{
        "-f fetches the full result and, unlike psql's, takes no file: use --query-file " +
        first.substr(first.starts_with('-') ? 1 : 0)};
  }
  throw mistake{"unexpected argument \"" + first + "\": " +
                (app.count("--hold") > 0
                     ? "a table follows -t, and a command --"
                     : "a database follows -d, a table -t, and a query -c, in quotes")};
}

void check_hold(const CLI::App& app) {
  for (const CLI::Option* flag : app.get_options()) {
    const std::string name = flag->get_name();
    if (flag->count() == 0 || flag->get_group() == "Connection") continue;
    if (name == "--hold" || name == "--table" || name == "--schema" || name == "--exclude-table" ||
        name == "--quiet")
      continue;
    throw mistake{"--hold dumps nothing, so " + name + " belongs to the command after --"};
  }
  if (app.count("-t") + app.count("-n") == 0)
    throw mistake{"--hold needs the tables to lock: add -t TABLE or -n SCHEMA"};
}

bool is_standard_output(const std::string& name) {
  return name == "-" || name == "/dev/stdout" || name == "/dev/fd/1";
}

void check_report(const CLI::App& app, const std::string& output) {
  const CLI::results_t& names = app.get_option("--report")->results();
  if (names.empty() || !is_standard_output(names.front()) || !is_standard_output(output)) return;
  throw mistake{"the rows and the report cannot both go to standard output: add -o FILE"};
}

bool names_directory(const std::string& output) {
  std::error_code absent;
  return output != "-" && (output.ends_with('/') || std::filesystem::is_directory(output, absent));
}

std::optional<dump_options> parse(std::vector<std::string> arguments) {
  dump_options options;
  format_request format;
  std::set<fetch_mode> modes;
  CLI::App app{
      "Writes the rows of a PostgreSQL query or table as text, CSV, JSON Lines, binary, Arrow or "
      "Parquet.",
      "rowdump"};
  const std::string general_group = app.option_defaults()->get_group();
  add_source_flags(app, options);
  add_output_flags(app, options.output, format);
  options.arrow.options.common_types = true;
  add_cast_flag(app, options.arrow.options);
  add_size_flag(app, options.job.max_file_size);
  add_fetch_flags(app, options.job.each.wire, modes);
  add_parallel_flags(app, options);
  add_report_flags(app, options.report);
  add_result_flag(app);
  app.option_defaults()->group(general_group);
  add_timeout_flag(app, options.timeout);
  add_login_flags(app, options.server);
  app.set_version_flag("-V,--version", "rowdump (pgflume) " + std::string{version()},
                       "Show the version");
  app.footer(footer);
  app.allow_extras();

  options.command = take_command(arguments);
  if (!parse_and_open_result(app, arguments, {"-o", "--query-file"})) return std::nullopt;
  refuse_leftovers(app);
  if (options.hold) {
    check_hold(app);
    return options;
  }

  const bool has_tables = app.count("-t") + app.count("-n") > 0;
  if (app.count("-c") + app.count("--query-file") + (has_tables ? 1 : 0) != 1) {
    throw mistake{"give exactly one of -c SQL, --query-file FILE and -t TABLE or -n SCHEMA"};
  }
  if (options.query_file && options.server.prompt == password_prompt::always) {
    keep_password_apart_from(*options.query_file);
  }
  if (modes.size() > 1) throw mistake{"give only one of -f, -s, -z and --mode"};
  if (!modes.empty()) options.job.each.fetch = *modes.begin();
  options.is_directory = names_directory(options.output);
  const file_kind kind =
      settle_file_kind(format, options.output.substr(0, options.output.find_last_not_of('/') + 1));
  options.job.each.output = kind.options;
  if (is_columnar(kind.options.format)) {
    options.inner_packing = format.packing;
  } else {
    options.packing = kind.packing;
  }
  check_report(app, options.output);
  check_arrow_flags(options);
  check_combination(options);
  return options;
}

}  // namespace

std::optional<dump_options> parse_options(int argc, const char* const* argv) {
  return parse_command_line("rowdump", argc, argv, parse);
}

}  // namespace pgflume::tools
