#include "common/flag_values.hpp"
#include "rowdump/options.hpp"

namespace pgflume::tools {
namespace {

void check_query(const dump_options& options) {
  if (!options.columns.empty() || !options.filter.conditions.empty()) {
    throw mistake{"--columns and --where go with -t: a query says both in its SQL"};
  }
  if (!options.filter.excluded_tables.empty() || !options.filter.excluded_columns.empty()) {
    throw mistake{
        "-T and --exclude-column go with -t or -n: a query says in its SQL what it reads"};
  }
  if (!options.split_by.empty()) return;
  if (options.job.part.count > 1)
    throw mistake{"--part goes with -t, or with --split-by COLUMN for a query"};
  if (options.is_directory) {
    throw mistake{'"' + options.output +
                  "\" is a directory, which takes tables (-t): give a file's name for a query, or "
                  "--split-by COLUMN"};
  }
}

void check_tables(const dump_options& options) {
  if (!options.parameters.empty() && options.filter.conditions.empty()) {
    throw mistake{"--param gives the values of $1, $2 and so on in a query or in --where"};
  }
  if (!options.columns.empty() && !options.filter.excluded_columns.empty()) {
    throw mistake{"give only one of --columns and --exclude-column"};
  }
  if (options.filter.tables.size() > 1) check_several_tables(options);
}

void check_copy(const dump_options& options) {
  const export_options& each = options.job.each;
  const auto cannot = [](const std::string& flag, bool is_given) {
    if (is_given) throw mistake{"--wire copy cannot do " + flag + ": use --wire auto or text"};
  };
  cannot("-F jsonl", each.output.format == file_format::jsonl);
  cannot("--spreadsheet", each.output.spreadsheet);
  cannot("--param", !options.parameters.empty());
  cannot("-f or -s", each.fetch != fetch_mode::zero_copy);
}

}  // namespace

void check_several_tables(const dump_options& options) {
  if (!options.is_directory) throw mistake{"several tables go to a directory: add -o DIRECTORY/"};
  if (!options.columns.empty()) {
    throw mistake{"--columns goes with one table: for several, use --exclude-column"};
  }
  if (!options.split_by.empty()) throw mistake{"--split-by goes with one table or a query"};
}

void check_combination(const dump_options& options) {
  options.has_query() ? check_query(options) : check_tables(options);
  if (options.job.part.count > 1 && options.job.each.snapshot.empty()) {
    throw mistake{"--part needs --snapshot, or the shares would not add up: --hold gives one"};
  }
  if (options.job.max_file_size && !options.is_directory) {
    throw mistake{"--max-file-size bounds the parts of a directory: add -o DIRECTORY/"};
  }
  if (options.job.each.wire == wire_mode::copy) check_copy(options);
}

}  // namespace pgflume::tools
