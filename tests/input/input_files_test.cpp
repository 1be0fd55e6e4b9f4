#include <random>

#include "tools/loading.hpp"

namespace pgflume::test {
namespace {

namespace fs = std::filesystem;

// The server's own COPY of the file must give the rows that `t` has.
void check_equals_copy(const std::string& contents, const std::string& options) {
  const std::string path = shared_server().add_file("oracle", contents);
  const std::string differences =
      shared_server().psql("create temp table o (like t); copy o from '" + path + "' (" + options +
                           "); copy ((table o except all table t) union all (table t except all "
                           "table o) limit 3) to stdout");
  CHECK(differences.empty());
  CHECK(count_of_t() != "0");
}

std::string random_field(std::mt19937& random, const std::vector<std::string>& parts) {
  std::string field;
  for (auto count = random() % 4; count > 0; --count) field += parts[random() % parts.size()];
  return field;
}

TEST_CASE("random CSV and COPY text load as the server loads them", "[input]") {
  std::mt19937 random{7};
  const std::vector<std::string> bare{"a", "é", " ", "\\", "\\N", "nil", "\t", "'"};
  const std::vector<std::string> quoted{"a", "表", ",", "\"\"", "\n", "\r\n", "\r", "\\", "nil"};
  const std::vector<std::string> escaped{
      "a",   "é",   "\"",    ",",    "\\N",   "\\\\",       "\\t",  "\\n",  "\\r",  "\\b", "\\v",
      "\\f", "\\7", "\\101", "\\x4", "\\x7e", "\\303\\251", "\\xg", "\\\t", "\\\n", "\\é"};
  for (const std::string ending : {"\n", "\r\n", "\r"}) {
    std::string csv;
    std::string text;
    for (int field = 1; field <= 9'000; ++field) {
      csv +=
          random() % 2 == 0 ? random_field(random, bare) : '"' + random_field(random, quoted) + '"';
      csv += field % 3 == 0 ? ending : ",";
      text += random_field(random, escaped) + (field % 3 == 0 ? ending : "\t");
    }
    const scratch_table table{"x text, y text, z text"};
    check_ends(table.load(csv, {"--null", "", "--empty-rows", "load"}), 0);
    check_equals_copy(csv, "format csv");
    check_ends(table.load(csv, {"--truncate", "--null", "nil", "--empty-rows", "load"}), 0);
    check_equals_copy(csv, "format csv, null 'nil'");
    check_ends(table.load(text, {"--truncate", "-F", "text"}), 0);
    check_equals_copy(text, "format text");
  }
}

TEST_CASE("other encodings load as the server loads them", "[input]") {
  const scratch_table table{"a text, b text"};
  for (const auto& [encoding, csv] : {std::pair{"WIN1252", "\x80|Zo\xeb\n"},
                                      {"SJIS", "\x83\x7c|\"\x95\x5c\xb1\"\n"},
                                      {"GB18030", "\x81\x7c|\x81\x30\x81\x30\x81\x5c\n"}}) {
    check_ends(table.load(csv, {"--truncate", "--encoding", encoding}), 0);
    check_equals_copy(csv, std::string{"format csv, delimiter '|', encoding "} + encoding);
  }
}

TEST_CASE("a file with tabs gets no guess at its dates", "[input]") {
  const scratch_table table{"a numeric, b date"};
  const auto load = [&](const std::string& text, arguments flags = {}) {
    flags.insert(flags.end(), {"-t", "t", table.file("in.tsv", text)});
    return run(load_command(flags));
  };
  check_loads_nothing(load("a\tb\n1\t03/04/2024\n"), "--date-order");
  check_ends(load("a\tb\n1,5\t03/04/2024\n", {"--date-order", "dmy"}), 0);
  CHECK(rows_of_t() == "1.5,2024-04-03");
}

TEST_CASE("a value that may stand for NULL names the flag that makes it so", "[input]") {
  const scratch_table table{"a int, b text"};
  check_loads_nothing(table.load("a,b\nNA,NA\n"), "--null-also 'NA:a'");
  check_ends(table.load("a,b\nNA,NA\n", {"--null-also", "NA:a"}), 0);
  CHECK(rows_of_t() == ",NA");
}

TEST_CASE("a part's first value may start like a byte order mark", "[input]") {
  const scratch_table table{"a text", "insert into t values (U&'\\FEFFx')"};
  const std::string parts = table.directory / "parts";
  check_ends(rowdump({"-t", "t", "-j", "2", "-o", parts + '/'}), 0);
  check_ends(run(load_command({"-t", "t", "--truncate", parts})), 0);
  CHECK(rows_of_t() == "\ufeffx");
}

TEST_CASE("the csv-spectrum files load as their JSON says", "[input]") {
  const fs::path spectrum = public_data("csv-spectrum");
  if (spectrum.empty()) return;
  int pairs = 0;
  for (const auto& entry : fs::directory_iterator{spectrum / "csvs"}) {
    const fs::path& file = entry.path();
    CAPTURE(file);
    const std::string json =
        "$json$" + read_file(spectrum / "json" / (file.stem().string() + ".json")) + "$json$";
    const scratch_table table{shared_server().psql(
        "select string_agg(quote_ident(k) || ' text', ',' order by k desc) from json_object_keys(" +
        json + "::json -> 0) k")};
    check_ends(run(load_command({"-t", "t", file})), 0);
    CHECK(answer("select jsonb_agg(t) = " + json + "::jsonb from t") == "t");
    ++pairs;
  }
  CHECK(pairs == 11);
}

TEST_CASE("real files load as the server loads them", "[input]") {
  const fs::path real = public_data("real-csv");
  if (real.empty()) return;
  const auto check = [&](const std::string& name, const std::string& columns,
                         const arguments& flags = {}, const std::string& options = "") {
    const scratch_table table{columns};
    const std::string csv = read_file(real / name);
    check_ends(table.load(csv, flags), 0, "took line 1 as the header");
    check_equals_copy(csv, "format csv, header" + options);
  };
  check("airports.csv",
        "iata text, name text, city text, state text, country text, latitude float8, "
        "longitude numeric");
  check("penguins_raw.csv",
        "study_name text, sample_number int, species text, region text, island text, stage text, "
        "individual_id text, clutch_completion bool, date_egg date, culmen_length_mm numeric, "
        "culmen_depth_mm numeric, flipper_length_mm int, body_mass_g int, sex text, "
        "delta_15_n_o_oo float8, delta_13_c_o_oo float8, comments text",
        {"--null-also", "NA"}, ", null 'NA'");

  const std::string countries = read_file(real / "country-codes.csv");
  check("country-codes.csv",
        shared_server().psql("select string_agg(regexp_replace(lower(name), '\\W+', '_', 'g') || "
                             "' text', ',') from unnest(string_to_array('" +
                             countries.substr(0, countries.find('\n')) + "', ',')) name"));
  CHECK(answer("select official_name_en from t where iso3166_1_alpha_2 = 'NA'") == "Namibia");
}

}  // namespace
}  // namespace pgflume::test
