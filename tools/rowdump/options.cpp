#include "rowdump/options.hpp"

#include <map>
#include <set>
#include <span>
#include <vector>

#include <pgflume/version.hpp>

#include "common/login_flags.hpp"
#include "common/program.hpp"

namespace pgflume::tools {
namespace {

constexpr const char* footer = R"(Examples:
  rowdump -d shop -c "select * from item" > item.tsv
  rowdump -d postgresql://ann@localhost/shop -t 'sales."Odd name"' -o odd.tsv

The PG* variables, ~/.pgpass and service files work as in psql.
Exit status: 0 for a whole result, 1 for a failure, 2 for no connection.)";

[[noreturn]] void refuse(const std::string& problem) {
  throw refusal{problem + "\nTry \"rowdump --help\"."};
}

void add_source_flags(CLI::App& app, dump_options& options) {
  const auto add = [&](const char* flags, std::optional<std::string>& value, const char* help) {
    // Bound directly, an empty argument would count as none.
    const auto store = [&value](const std::string& given) { value = given; };
    return app.add_option_function<std::string>(flags, store, help)->group("What to dump (one of)");
  };
  add("-c,--command", options.sql, "The rows of this statement")->type_name("SQL");
  add("--query-file", options.query_file, "The same, from a file; - is standard input")
      ->type_name("FILE");
  add("-t,--table", options.table, "A table or view, named as in SQL")->type_name("TABLE");
}

void add_mode_flags(CLI::App& app, std::set<fetch_mode>& modes) {
  const std::string group = "How to fetch";
  const auto add = [&](const char* flag, fetch_mode mode, const char* help) {
    const auto store = [&modes, mode] { modes.insert(mode); };
    app.add_flag_callback(flag, store, help)->group(group);
  };
  add("-f", fetch_mode::full, "The full result into memory, then write it");
  add("-s", fetch_mode::single, "A single row at a time");
  add("-z", fetch_mode::zero_copy, "Zero copy, the fastest (default)");

  const auto store_named = [&modes](const std::string& name) {
    const std::map<std::string, fetch_mode> named{{"full", fetch_mode::full},
                                                  {"single", fetch_mode::single},
                                                  {"zero-copy", fetch_mode::zero_copy}};
    if (!named.contains(name)) refuse("--mode is full, single or zero-copy, not \"" + name + '"');
    modes.insert(named.at(name));
  };
  app.add_option_function<std::string>("--mode", store_named, "full, single or zero-copy")
      ->type_name("MODE")
      ->group(group);
}

// A misplaced argument may be a conninfo or a URI, and hold a password.
std::string without_secrets(const std::string& argument) {
  const std::size_t sign = argument.find_first_of("=:");
  return sign == std::string::npos ? argument : argument.substr(0, sign + 1) + "...";
}

// CLI11 would quote the password, and take the next argument for an empty value.
void refuse_misread_values(std::span<const char* const> arguments) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with("--password=")) {
      refuse("--password takes no value: it prompts. Scripts can use PGPASSWORD or ~/.pgpass");
    }
    if (argument.starts_with("--") && argument.find_first_of("= \n") == argument.size() - 1 &&
        argument.ends_with('=')) {
      refuse("the value after " + std::string{argument} + " is empty");
    }
  }
}

void refuse_leftovers(const CLI::App& app) {
  const std::vector<std::string> leftovers = app.remaining();
  if (leftovers.empty()) return;
  const std::string first = without_secrets(leftovers.front());
  if (first.starts_with("--") || (first.starts_with('-') && first != "-" && app.count("-f") == 0)) {
    refuse("unknown option " + first);
  }
  if (app.count("-f") > 0) {
    refuse("-f fetches the full result and, unlike psql's, takes no file: use --query-file " +
           first.substr(first.starts_with('-') ? 1 : 0));
  }
  refuse("unexpected argument \"" + first +
         "\": a database follows -d, a table -t, and a query -c, in quotes");
}

}  // namespace

std::optional<dump_options> parse_options(int argc, const char* const* argv) {
  dump_options options;
  std::set<fetch_mode> modes;
  CLI::App app{"Writes the rows of a PostgreSQL query or table as COPY text.", "rowdump"};
  add_source_flags(app, options);
  app.add_option("-o,--output", options.output, "Write to a file, which appears only when whole")
      ->type_name("FILE")
      ->group("Output");
  add_mode_flags(app, modes);
  add_login_flags(app, options.server);
  app.set_version_flag("-V,--version", "rowdump (pgflume) " + std::string{version()},
                       "Show the version");
  app.footer(footer);
  app.allow_extras();

  refuse_misread_values({argv, static_cast<std::size_t>(argc)});
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& answer) {
    app.exit(answer);
    return std::nullopt;
  } catch (const CLI::ParseError& mistake) {
    refuse(mistake.what());
  }

  refuse_leftovers(app);
  const std::size_t sources = app.count("-c") + app.count("--query-file") + app.count("-t");
  if (sources != 1) refuse("give exactly one of -c SQL, --query-file FILE and -t TABLE");
  if (modes.size() > 1) refuse("give only one of -f, -s, -z and --mode");
  if (options.output.empty()) refuse("the file name after -o is empty");
  if (!modes.empty()) options.mode = *modes.begin();
  return options;
}

}  // namespace pgflume::tools
