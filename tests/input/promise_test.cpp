// The promise itself, on seeded tables of awkward values: a dump and a load give the same table.
// Without flags the load may instead refuse, and then it loads nothing.

#include <array>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

struct awkward_type {
  std::string name;
  std::vector<std::string> values;
};

const std::vector<awkward_type>& awkward_types() {
  static const std::vector<awkward_type> types{
      {"text",
       {"name",
        "City",
        "note",
        "name,city",
        "name;city",
        "name\tcity",
        "sep=;",
        "sep=,",
        "NULL",
        "null",
        "\\N",
        "NA",
        "",
        " ",
        " x",
        "x;y",
        "x,y",
        "x, y",
        "x|y",
        "~|~",
        "x~",
        "~y",
        "\t",
        "a\nb",
        "a\r\nb",
        "\r",
        "\"",
        "\"x\"",
        "\"a\"\"b\"",
        "'",
        "\\",
        "\\.",
        "\\\\",
        "a\\\\b",
        "OFFICE\\kim",
        "C:\\temp\\new",
        "\\x00",
        "{\"name\":1}",
        "[1]",
        "1",
        "1,5",
        "1.234",
        "03/04/2024",
        "café",
        "=1+1",
        "pgflume: the dump failed here"}},
      {"int8", {"0", "-1", "1700000101", "9223372036854775807"}},
      {"numeric", {"1.234", "1234", "0.10", "-0.00000001", "NaN"}},
      {"float8", {"0.30000000000000004", "1e-320", "-Infinity", "1.234"}},
      {"date", {"2024-04-03", "2001-02-03", "0044-03-15 BC", "infinity"}},
      {"timestamp", {"2024-04-03 10:00:00.000001", "12345-01-02 00:00"}},
      {"timestamptz", {"2024-04-03 10:00+02", "1890-01-01 00:00+00", "-infinity"}},
      {"interval", {"-1 days -02:00:00", "-1 days +02:00:00", "1 year -2 mons", "01:30:00"}},
      {"bytea", {"\\x", "\\x307843304445", "\\x5c4e", "\\x4e554c4c", "\\x00ff"}},
      {"money", {"12.50", "-1250", "1234.56"}},
      {"jsonb", {"{\"p\":\"C:\\\\temp\"}", "\"a\\nb\"", "[1, 2]", "\"name\"", "{\"name\":\"é\"}"}},
      {"text[]", {"{}", "{NULL,\"NULL\"}", "{\"a\\\\b\",\"x,y\"}", "[0:1]={a,b}"}},
      {"daterange", {"[2024-04-03,2024-05-06)", "empty"}}};
  return types;
}

// Each differs from the usual in what would change a value's text, or its reading.
constexpr std::array<std::pair<const char*, const char*>, 4> odd_databases{{
    {"UTF8", ""},
    {"UTF8", "datestyle = 'SQL, DMY'; extra_float_digits = 0; intervalstyle = sql_standard; "},
    {"LATIN1", "datestyle = German; timezone = 'Asia/Kolkata'; bytea_output = escape; "},
    {"WIN1252", "datestyle = 'Postgres, YMD'; intervalstyle = iso_8601; array_nulls = off; "},
}};

constexpr const char* usual_session =
    " client_encoding=UTF8 options='-c datestyle=ISO,MDY -c extra_float_digits=1 -c timezone=UTC "
    "-c intervalstyle=postgres -c bytea_output=hex -c array_nulls=on'";

std::string odd_database(std::size_t index) { return "dbname=odd" + std::to_string(index); }

void create_odd_databases() {
  for (std::size_t at = 0; at < odd_databases.size(); ++at) {
    const std::string name = "odd" + std::to_string(at);
    std::string sql =
        "create database " + name + " template template0 encoding " + odd_databases[at].first + ';';
    for (std::string_view rest = odd_databases[at].second; !rest.empty();) {
      const std::size_t end = rest.find("; ") + 2;
      sql.append("alter database ").append(name).append(" set ").append(rest.substr(0, end));
      rest.remove_prefix(end);
    }
    shared_server().psql(sql);
  }
}

class awkward_table {
 public:
  explicit awkward_table(unsigned seed) : random_(seed) {
    constexpr std::array names{"name", "city", "note"};
    std::vector<const awkward_type*> types(1 + below(names.size()));
    for (std::size_t at = 0; at < types.size(); ++at) {
      types[at] = &awkward_types()[below(2) == 0 ? 0 : below(awkward_types().size())];
      columns += std::string{at == 0 ? "" : ", "} + names[at] + ' ' + types[at]->name;
    }
    for (std::size_t count = 1 + below(5); count > 0;) {
      std::string row;
      bool is_all_names = rows.empty();
      for (const awkward_type* type : types) {
        const std::string& value = type->values[below(type->values.size())];
        const bool is_null = below(5) == 0;
        // Nothing tells these from a header, or in one column from COPY text's NULL.
        is_all_names &= !is_null && (value == "name" || value == "City" || value == "note");
        has_lone_null_word |= types.size() == 1 && !is_null && value == "\\N";
        row += (row.empty() ? "" : ", ") + (is_null ? "null" : "$v$" + value + "$v$");
      }
      if (is_all_names) continue;
      rows += (rows.empty() ? "(" : ", (") + row + ')';
      --count;
    }
  }

  std::size_t below(std::size_t limit) { return random_() % limit; }

  std::string columns;
  std::string rows;
  bool has_lone_null_word = false;

 private:
  std::mt19937 random_;
};

enum class carrier { file, pipe, directory };

class round_trips {
 public:
  explicit round_trips(unsigned seed)
      : table_(seed),
        from_(odd_database(table_.below(odd_databases.size()))),
        to_(odd_database(table_.below(odd_databases.size()))) {
    const auto create = [&](const std::string& name) {
      return "drop table if exists " + name + "; create table " + name + " (" + table_.columns +
             ");";
    };
    expected_ = shared_server().psql(
        create("source") + "insert into source values " + table_.rows + ';' + listing("source"),
        from_ + usual_session);
    shared_server().psql(create("target"), to_ + usual_session);
  }

  /// Whether it loaded.
  bool check(const std::string& format, carrier way, bool is_described) {
    CAPTURE(table_.columns, table_.rows, from_, to_, format, static_cast<int>(way), is_described);
    arguments dump{"-q", "-t", "source", "-F", format};
    arguments load{"-t", "target"};
    if (is_described) load.insert(load.end(), {"-F", format});
    if (is_described && (format == "text" || format == "csv")) {
      const bool has_header = table_.below(2) == 0;
      if (has_header) dump.emplace_back("--header");
      load.emplace_back(has_header ? "--header" : "--no-header");
    }
    const process_result ended = carry(dump, load, format, way);
    const std::string loaded =
        shared_server().psql(listing("target") + "truncate target", to_ + usual_session);
    CAPTURE(ended.err);
    const bool must_load = is_described || way == carrier::directory || format == "binary";
    CHECK((ended.status == 0 || (ended.status == 1 && !must_load)));
    CHECK(loaded == (ended.status == 0 ? expected_ : ""));
    return ended.status == 0;
  }

  bool has_lone_null_word() const { return table_.has_lone_null_word; }

 private:
  static std::string listing(const std::string& table) {
    return "copy (select r::text from " + table + " r order by r::text collate \"C\") to stdout;";
  }

  process_result carry(arguments dump, arguments load, const std::string& format,
                       carrier way) const {
    if (way == carrier::pipe) {
      std::string script;
      for (const std::string& word : rowdump_command(dump, from_)) script += '\'' + word + "' ";
      return run(in_shell(script + "| \"$@\"", load_command(load, to_)));
    }
    const temp_directory scratch;
    const std::string ending = format == "text" ? "tsv" : format == "binary" ? "bin" : format;
    const std::string name = scratch / (way == carrier::file ? "dump." + ending : "parts/");
    dump.insert(dump.end(), {"-o", name});
    output_of(rowdump_command(dump, from_));
    load.push_back(name);
    return run(load_command(load, to_));
  }

  awkward_table table_;
  std::string from_;
  std::string to_;
  std::string expected_;
};

TEST_CASE("a dump and a load give the same table, or without flags a refusal", "[promise]") {
  create_odd_databases();
  const char* const asked = std::getenv("PGFLUME_PROMISE_TABLES");
  const unsigned tables = asked != nullptr ? static_cast<unsigned>(std::stoul(asked)) : 24;
  unsigned tried = 0;
  unsigned loaded = 0;
  for (unsigned seed = 0; seed < tables; ++seed) {
    CAPTURE(seed);
    round_trips trips{seed};
    for (const std::string format : {"text", "csv", "jsonl", "binary"}) {
      for (const carrier way : {carrier::file, carrier::pipe, carrier::directory}) {
        if (way != carrier::directory) trips.check(format, way, true);
        if (format == "csv" && way == carrier::pipe && trips.has_lone_null_word()) continue;
        ++tried;
        loaded += trips.check(format, way, false) ? 1 : 0;
      }
    }
  }
  // Refusing everything would keep the promise too.
  CHECK(loaded * 4 > tried * 3);
}

}  // namespace
}  // namespace pgflume::test
