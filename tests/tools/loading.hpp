#pragma once

#include <string>
#include <utility>

#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/files.hpp"
#include "tools/rowdump.hpp"

namespace pgflume::test {

/// The command line that runs rowload on the shared server.
inline arguments load_command(arguments flags, const std::string& conninfo_extra = "") {
  flags.insert(flags.begin(),
               {PGFLUME_ROWLOAD, "-d", shared_server().conninfo() + ' ' + conninfo_extra});
  return flags;
}

/// The table `t`, made anew in an empty schema `public`, and a directory for files.
class scratch_table {
 public:
  /// `more` is SQL to run after CREATE TABLE.
  explicit scratch_table(const std::string& columns, const std::string& more = "") {
    shared_server().psql("drop schema public cascade; create schema public; create table t (" +
                         columns + ");" + more);
  }

  /// Writes a file, and gives its path.
  std::string file(const std::string& name, const std::string& contents) const {
    write_file(directory / name, contents);
    return directory / name;
  }

  /// The command that loads `csv`, as the file in.csv.
  arguments command(const std::string& csv, arguments flags = {}) const {
    flags.insert(flags.end(), {"-t", "t", file("in.csv", csv)});
    return load_command(std::move(flags));
  }

  process_result load(const std::string& csv, arguments flags = {}) const {
    return run(command(csv, std::move(flags)));
  }

  /// Loads with a reject file.
  process_result sift(const std::string& csv, arguments flags = {}) const {
    flags.insert(flags.end(), {"--reject-file", directory / "bad.csv"});
    return load(csv, std::move(flags));
  }

  std::string rejects() const { return read_file(directory / "bad.csv"); }

  temp_directory directory;
};

/// As CSV, with no last newline.
inline std::string answer(const std::string& sql) {
  std::string text = copy_with("format csv", sql);
  if (!text.empty()) text.pop_back();
  return text;
}

/// Empty, with a warning, if the data is absent.
inline std::filesystem::path public_data(const std::string& name) {
  std::filesystem::path path = source_path("../shared/outside/" + name);
  if (std::filesystem::exists(path)) return path;
  WARN("skipped: " << name << " is not in " << path.parent_path());
  return {};
}

inline std::string rows_of_t() { return answer("select * from t order by 1"); }
inline std::string count_of_t() { return answer("select count(*) from t"); }

/// The lines "FIRST,v" to "LAST,v".
inline std::string numbered(int first, int last, const std::string& rest = ",v") {
  std::string text;
  for (int at = first; at <= last; ++at) text += std::to_string(at) + rest + '\n';
  return text;
}

inline void check_ends(const process_result& ended, int status, const std::string& message = "") {
  CAPTURE(message, ended.err);
  CHECK(ended.status == status);
  CHECK(contains(ended.err, message));
}

inline void check_loads_nothing(const process_result& ended, const std::string& message) {
  check_fails(ended, 1, message);
  CHECK(count_of_t() == "0");
}

/// Whether so many of rowload's sessions come to meet the condition.
inline bool eventually_loaders(int count, const std::string& condition = "true") {
  return eventually([&] {
    return answer("select count(*) from pg_stat_activity where application_name = 'rowload' and " +
                  condition) == std::to_string(count);
  });
}

/// SQL that has `body` run for `t`, as in `trigger("before insert", "row", "return new;")`.
inline std::string trigger(const std::string& when, const std::string& each,
                           const std::string& body) {
  return "create function fire() returns trigger language plpgsql as $$ begin " + body +
         " end $$; create trigger fire " + when + " on t for each " + each +
         " execute function fire();";
}

}  // namespace pgflume::test
