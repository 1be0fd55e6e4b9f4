#pragma once

// rowdump's own flags. CLI11 compiles slowly: only options.cpp includes this.

#include <set>
#include <string>

#include "common/job_flags.hpp"
#include "common/table_flags.hpp"
#include "rowdump/arrow_flags.hpp"
#include "rowdump/options.hpp"

namespace pgflume::tools {

inline void add_source_flags(CLI::App& app, dump_options& options) {
  app.option_defaults()->group("What to dump");
  add_value(app, "-c,--command", "SQL", "The rows of this statement",
            [&](const std::string& sql) { options.sql = sql; });
  add_value(app, "--query-file", "FILE", "The same, from a file; - is standard input",
            [&](const std::string& name) { options.query_file = name; });
  add_value(app, "-t,--table", "TABLE",
            "A table or view, named as in SQL, or a pattern; repeatable",
            [&](const std::string& name) { options.filter.tables.push_back(name); })
      ->take_all();
  add_table_flags(app, options.filter);
  add_value(app, "--columns", "A,B", "Only these columns of the table",
            [&](const std::string& list) { options.columns = parse_names("--columns", list); });
  add_value(app, "--param", "VALUE", "The value of $1; repeat for $2 and so on",
            [&](const std::string& value) { options.parameters.push_back(value); })
      ->take_all();
  app.add_flag("--enable-row-security", options.job.enable_row_security,
               "Where row-level security filters a table, dump what this role may see");
}

inline void add_output_flags(CLI::App& app, std::string& output, format_request& format) {
  app.option_defaults()->group("Output");
  add_value(app, "-o,--output", "FILE", "A file, which appears only when whole, or a DIRECTORY/",
            [&](const std::string& name) {
              if (name.empty()) throw mistake{"the file name after -o is empty"};
              output = name;
            });
  add_format_flags(app, format);
  add_value(app, "--force-quote", "A,B", "Always quote these columns; '*' is all",
            [&](const std::string& list) {
              format.options.force_quote_all = list == "*";
              if (list != "*") format.options.force_quote = parse_names("--force-quote", list);
            });
  app.add_flag("--spreadsheet", format.options.spreadsheet,
               "CSV for Excel: marked as UTF-8, and text is never a formula");
}

inline void add_size_flag(CLI::App& app, std::optional<std::uint64_t>& most_bytes) {
  add_value(app, "--max-file-size", "SIZE",
            "In a directory, no part is larger than 100MB, 1GiB or so",
            [&](const std::string& given) { most_bytes = parse_size("--max-file-size", given); });
}

inline void add_cast_flag(CLI::App& app, arrow_options& options) {
  add_value(app, "--cast", "COLUMN=TYPE", "In Arrow or Parquet: text, double or decimal(P,S)",
            [&](const std::string& given) { options.casts.push_back(parse_cast(given)); })
      ->take_all();
}

inline void add_fetch_flags(CLI::App& app, wire_mode& wire, std::set<fetch_mode>& modes) {
  app.option_defaults()->group("How to fetch");
  add_value(
      app, "--wire", "MODE", "Who prints values: auto (default), text or copy",
      [&](const std::string& name) {
        wire = choose<wire_mode>(
            "--wire", name,
            {{"auto", wire_mode::automatic}, {"text", wire_mode::text}, {"copy", wire_mode::copy}});
      });
  const auto add = [&](const char* flag, fetch_mode mode, const char* help) {
    const auto store = [&modes, mode] { modes.insert(mode); };
    app.add_flag_callback(flag, store, help);
  };
  add("-f", fetch_mode::full, "The full result into memory, then write it");
  add("-s", fetch_mode::single, "A single row at a time");
  add("-z", fetch_mode::zero_copy, "Zero copy, the fastest (default)");
  add_value(app, "--mode", "MODE", "full, single or zero-copy", [&](const std::string& name) {
    modes.insert(choose<fetch_mode>("--mode", name,
                                    {{"full", fetch_mode::full},
                                     {"single", fetch_mode::single},
                                     {"zero-copy", fetch_mode::zero_copy}}));
  });
}

inline table_part parse_part(const std::string& given) {
  const std::size_t slash = given.find('/');
  const auto number = parse_count(given.substr(0, slash));
  const auto count = parse_count(slash == std::string::npos ? "" : given.substr(slash + 1));
  if (!number || !count || *number > *count) {
    throw mistake{"--part is I/N with I from 1 to N, such as 1/4, not \"" + given + '"'};
  }
  return {*number, *count};
}

inline void add_parallel_flags(CLI::App& app, dump_options& options) {
  app.option_defaults()->group("In parallel");
  add_jobs_flag(app, options.job.jobs, "Read over N connections; rows come in no set order");
  add_value(app, "--split-by", "COLUMN",
            "Split a query or a view by this number, date or time column",
            [&](const std::string& name) {
              if (name.empty()) throw mistake{"the column after --split-by is empty"};
              options.split_by = name;
            });
  add_value(app, "--snapshot", "ID", "Read as of this snapshot", [&](const std::string& id) {
    if (id.empty()) throw mistake{"the id after --snapshot is empty: --hold gives one"};
    options.job.each.snapshot = id;
  });
  add_value(app, "--part", "I/N", "Only share I of N, from 1; needs --snapshot",
            [&](const std::string& given) { options.job.part = parse_part(given); });
  app.add_flag("--hold", options.hold,
               "Lock the tables and hold a snapshot: print its id and wait for the end of standard "
               "input, or run the command after -- with the id in PGFLUME_SNAPSHOT");
}

}  // namespace pgflume::tools
