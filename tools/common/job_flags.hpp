#pragma once

// CLI11 compiles slowly: include this in only one source file of a tool.

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <utility>

#include <CLI/CLI.hpp>

#include "common/file_kind.hpp"
#include "common/flag_values.hpp"
#include "common/report.hpp"

namespace pgflume::tools {

/// Adds a flag whose value reaches `store` as typed: CLI11's own conversions give "", "{}" and
/// "[a,b]" meanings. Follow it with `take_all()` if it may be repeated.
inline CLI::Option* add_value(CLI::App& app, const char* flags, const char* value_name,
                              const char* help, const std::function<void(std::string)>& store) {
  const CLI::callback_t ignore = [](const CLI::results_t& /*values*/) { return true; };
  return app.add_option(flags, ignore, help)->type_name(value_name)->each(store);
}

/// Adds the flags that describe a file, whether it is written or read.
inline void add_format_flags(CLI::App& app, format_request& given) {
  app.option_defaults()->group("Format");
  add_value(app, "-F,--format", "FORMAT",
            "text, csv, jsonl, binary, parquet, arrow or arrows; by default the file decides",
            [&given](const std::string& name) { given.format = parse_format(name); });
  add_value(app, "--compress", "METHOD", "gzip, zstd or none; by default the file decides",
            [&given](const std::string& name) {
              given.packing = choose<compression>("--compress", name,
                                                  {{"gzip", compression::gzip},
                                                   {"zstd", compression::zstd},
                                                   {"none", compression::none}});
            });
  format_options& options = given.options;
  const auto add_byte = [&app](const char* flag, std::optional<char>& byte, const char* help) {
    add_value(app, flag, "CHAR", help,
              [flag, &byte](const std::string& text) { byte = parse_byte(flag, text); });
  };
  app.add_flag("--header", options.header, "The first line holds the columns' names");
  add_byte("--delimiter", options.delimiter, "Between fields; \"tab\" is a tab");
  add_value(app, "--null", "TEXT", "What stands for NULL",
            [&options](std::string text) { options.null = std::move(text); });
  add_byte("--quote", options.quote, "CSV's quote");
  add_byte("--escape", options.escape, "What precedes a quote inside quotes");
}

inline void add_jobs_flag(CLI::App& app, std::uint32_t& jobs, const char* help) {
  add_value(app, "-j,--jobs", "N", help, [&jobs](const std::string& given) {
    constexpr std::uint32_t most = 256;
    jobs = parse_count(given).value_or(0);
    if (jobs == 0 || jobs > most) {
      throw mistake{"-j is from 1 to " + std::to_string(most) + ", not \"" + given + '"'};
    }
  });
}

inline void add_timeout_flag(CLI::App& app, std::optional<std::chrono::milliseconds>& timeout) {
  add_value(app, "--timeout", "TIME", "Fail if the whole run takes longer than 90s, 30m, 2h or so",
            [&timeout](const std::string& given) { timeout = parse_duration("--timeout", given); });
}

inline void add_report_flags(CLI::App& app, report_options& wanted) {
  app.option_defaults()->group("Messages");
  app.add_flag("-q,--quiet", wanted.quiet, "No progress bar, routine notes or summary");
  app.add_flag("--stats", wanted.stats, "Say where the time went, and what to try");
}

}  // namespace pgflume::tools
