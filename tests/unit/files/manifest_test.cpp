#include "files/manifest.hpp"

#include <nlohmann/json.hpp>

#include <pgflume/output_file.hpp>

#include "export/ranges.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/files.hpp"

namespace pgflume::test {
namespace {

using namespace exporter;
using namespace files;

// Exports like this are on users' disks: never edit it.
const std::string version_1 = R"json({
  "version": 1, "snapshot": "00000003-0000001B-1", "share": {"number": 2, "count": 2},
  "format": {"name": "csv", "header": true, "delimiter": ";", "null": "", "quote": null,
             "escape": null, "force_quote": ["id"], "force_quote_all": false, "spreadsheet": false},
  "compression": "zstd", "encoding": "LATIN1",
  "tables": [{"name": "public.item",
              "columns": [{"name": "id", "type": "numeric(5,2)"}, {"name": [233], "type": "text"}],
              "parts": [{"file": "b.csv.zst", "rows": 5000000000, "bytes": 3}]}]})json";

// Whether two texts are the same JSON, whatever their spacing and their order of keys.
bool is_same_json(const std::string& one, const std::string& other) {
  return nlohmann::json::parse(one) == nlohmann::json::parse(other);
}

std::string edited(std::string text, const std::string& from, const std::string& to) {
  return text.replace(text.find(from), from.size(), to);
}

}  // namespace

TEST_CASE("Version 1 of the manifest is read and written", "[manifest]") {
  const manifest read = parse_manifest(version_1);
  CHECK(read.format.format == file_format::csv);
  CHECK(read.format.delimiter == ';');
  CHECK(read.packing == compression::zstd);
  CHECK(read.tables.at(0).columns.at(1).name == "\xE9");
  CHECK(read.tables.at(0).parts.at(0).rows == 5000000000);
  CHECK(is_same_json(print_manifest(read), version_1));
  CHECK_NOTHROW(parse_manifest(edited(version_1, "{", R"({"later": [],)")));
  CHECK_NOTHROW(parse_manifest("\xEF\xBB\xBF" + version_1 + "\r\n"));
  const std::string escaped = edited(version_1, "public.item", R"(\"\u00e9\\\u0001\n\")");
  CHECK(parse_manifest(print_manifest(parse_manifest(escaped))).tables.at(0).name ==
        "\"é\\\x01\n\"");
}

TEST_CASE("Checksums and settings are optional keys of version 1", "[manifest]") {
  manifest written = parse_manifest(version_1);
  CHECK(written.settings.empty());
  CHECK_FALSE(written.tables.at(0).parts.at(0).crc32);
  written.settings = {{"DateStyle", "SQL, DMY"}, {"lc_monetary", "C"}};
  written.tables.at(0).parts.at(0).crc32 = 0xffffffff;
  const manifest read = parse_manifest(print_manifest(written));
  CHECK(read.settings == written.settings);
  CHECK(read.tables.at(0).parts.at(0).crc32 == 0xffffffff);
}

TEST_CASE("A manifest tells unknown triggers from none", "[manifest]") {
  using triggers = std::optional<std::vector<manifest_trigger>>;
  manifest written = parse_manifest(version_1);
  CHECK_FALSE(written.tables.at(0).triggers);
  for (const triggers& given :
       {triggers{}, triggers{std::in_place}, triggers{{{"audit", "log_it"}, {"\xE9", "f\xE9"}}}}) {
    written.tables.at(0).triggers = given;
    CHECK((parse_manifest(print_manifest(written)).tables.at(0).triggers == given));
  }
}

TEST_CASE("A name of any bytes survives in a manifest", "[manifest]") {
  manifest written = parse_manifest(version_1);
  // After LATIN1 come an overlong form, a surrogate, a code past U+10FFFF and a cut character.
  for (const char* name : {"caf\xE9", "\xC0\xAF", "\xED\xA0\x80", "\xF4\x90\x80\x80", "a\xE2\x82",
                           "\xEF\xBF\xBF\x7F"}) {
    written.tables.at(0).name = name;
    CHECK(parse_manifest(print_manifest(written)).tables.at(0).name == name);
  }
}

TEST_CASE("Version 1 keeps its names for formats and compressions", "[manifest]") {
  using enum file_format;
  const std::pair<std::string, file_format> formats[] = {
      {"text", text},   {"jsonl", jsonl},     {"binary", binary},
      {"arrow", arrow}, {"parquet", parquet}, {"arrow_stream", arrow_stream}};
  for (const auto& [name, format] : formats) {
    const std::string changed = edited(version_1, "csv", name);
    CHECK(parse_manifest(changed).format.format == format);
    CHECK(is_same_json(print_manifest(parse_manifest(changed)), changed));
  }
  CHECK(parse_manifest(edited(version_1, "zstd", "none")).packing == compression::none);
  CHECK(parse_manifest(edited(version_1, "zstd", "gzip")).packing == compression::gzip);
}

TEST_CASE("A faulty manifest is refused, with the place", "[manifest]") {
  const auto refusal = [](const std::string& from, const std::string& to) {
    return thrown_by<value_error>([&] { parse_manifest(edited(version_1, from, to)); });
  };
  CHECK(mentions(refusal("1,", "2,"), "version 2"));
  CHECK(mentions(refusal("}]}]}", ""), "not JSON"));
  CHECK(mentions(refusal("[233]", std::string(100000, '[')), "nested too deeply"));
  CHECK(mentions(refusal("233", "[233]"), ".name[0]"));
  CHECK(mentions(refusal("item", "it\xE9m"), "not JSON in UTF-8"));
  CHECK(mentions(refusal("item", "\\u0000"), ".tables[0].name"));
  CHECK(mentions(refusal("\"bytes\"", "\"rows\""), "has \"rows\" twice"));
  CHECK(mentions(refusal("5000000000", "5e9"), ".parts[0].rows"));
  CHECK(mentions(refusal("5000000000", "18446744073709551616"), ".parts[0].rows"));
  CHECK(mentions(refusal("233", "256"), ".tables[0].columns[1].name[0]"));
  for (const char* file : {"../b.csv", "/b.csv", "a/../b.csv", "a/..", "a/", "a/b/c.csv"})
    CHECK(mentions(refusal("b.csv", file), "plain file name"));
  CHECK(mentions(refusal(R"("parts": [)", R"("parts": [], "others": [)"), ".parts is empty"));
  CHECK(mentions(refusal(R"("tables": [)", R"("tables": [], "others": [)"), "tables is empty"));
  CHECK(mentions(refusal("5000000000", "-1"), ".parts[0].rows"));
  CHECK(mentions(refusal("\"number\": 2", "\"number\": 3"), ".share"));
  CHECK(mentions(refusal("zstd", "lz4"), ".compression"));
  CHECK(mentions(refusal("encoding", "other"), "no \"encoding\""));
}

TEST_CASE("An export is read only if it is all there", "[manifest]") {
  const temp_directory directory;
  const auto refusal = [&] { return thrown_by<error>([&] { read_export(directory.path()); }); };
  const std::string first =
      edited(edited(version_1, "\"number\": 2", "\"number\": 1"), "b.csv", "a.csv");
  CHECK(mentions(refusal(), "no manifest"));
  write_file(directory / "manifest-2-of-2.json", version_1);
  CHECK(mentions(refusal(), "no manifest-1-of-2.json"));
  write_file(directory / "manifest-1-of-2.json", first);
  CHECK(mentions(refusal(), "a.csv.zst"));
  write_file(directory / "a.csv.zst", "abc");
  write_file(directory / "b.csv.zst", "ab");
  CHECK(mentions(refusal(), "has 2 bytes"));
  write_file(directory / "b.csv.zst", "abc");
  CHECK(read_export(directory.path()).tables.at(0).parts.size() == 2);
  write_file(directory / "manifest-1-of-2.json", edited(first, "1B", "1C"));
  CHECK(mentions(refusal(), "different exports"));
}

TEST_CASE("A page's share is the same in every release and at every size", "[manifest]") {
  const auto owner = [](std::uint64_t page, std::uint64_t size) {
    std::string owners;
    for (std::uint32_t number = 1; number <= 3; ++number) {
      for (const page_range range : ranges_for_share({size}, {number, 3})) {
        if (range.first <= page && page < range.end) owners += std::to_string(number);
      }
    }
    return owners;
  };
  std::string owners;
  for (const std::uint64_t page : {0U, 7U, 8U, 16U, 24U, 1000U, 100000U, 4000000U}) {
    CHECK(owner(page, page + 1) == owner(page, 5000000));
    owners += owner(page, page + 1);
  }
  CHECK(owners == "11231132");
}

}  // namespace pgflume::test
