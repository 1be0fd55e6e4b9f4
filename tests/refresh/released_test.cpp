// What release 0.2 wrote loads whole in every later one, and its unfinished loads resume. Its
// Parquet and Arrow are in tests/arrow/released_test.py.

#include <filesystem>
#include <string>
#include <utility>

#include "refresh/two_databases.hpp"

namespace pgflume::test {
namespace {

std::filesystem::path released(const std::string& name) {
  return source_path("tests/input/released/0.2") / name;
}

two_databases released_databases() {
  return two_databases{read_file(released("schema.sql")), read_file(released("rows.sql"))};
}

TEST_CASE("the files of release 0.2 load with no flag, its reject files too", "[released]") {
  const two_databases both = released_databases();
  const std::string items = "table item order by id";
  const std::string expected = both.source.sql(items);
  for (const char* name :
       {"item.tsv", "item.tsv.zst", "item.csv", "header.csv.gz", "item.jsonl", "item.jsonl.gz",
        "item.bin", "item.bin.gz", "latin1.bin.zst", "rejects.tsv", "rejects.csv.gz",
        "rejects.jsonl", "rejects-of-parquet.csv"}) {
    CAPTURE(name);
    check_ends(both.target.load({"-t", "item", released("files") / name}), 0);
    CHECK(both.target.sql(items + "; delete from item") == expected);
  }
}

TEST_CASE("the directories of release 0.2 give all its tables and sequences", "[released]") {
  const std::string name = GENERATE("text", "csv", "jsonl", "binary", "shares");
  CAPTURE(name);
  const two_databases both = released_databases();
  check_ends(both.target.load({released(name)}), 0);
  CHECK(both.target.dump() == both.source.dump());
  check_ends(both.target.load({"--verify", released(name)}), 0);
}

TEST_CASE("the checksums of release 0.2 are still checked", "[released]") {
  const two_databases both = released_databases();
  const std::filesystem::path changed = both.folder / "jsonl";
  std::filesystem::copy(released("jsonl"), changed);
  const std::filesystem::path part = changed / "3-public.note-1.jsonl";
  std::string text = read_file(part);
  write_file(part, text.replace(text.find("two"), 3, "ten"));
  check_ends(both.target.load({changed}), 1, "checksum");
  CHECK(both.target.sql("select count(*) from item") == "0\n");
}

TEST_CASE("a load that release 0.2 left half done resumes", "[released]") {
  const auto [name, mode] =
      GENERATE(std::pair<std::string, arguments>{"killed", {"--truncate"}},
               std::pair<std::string, arguments>{"failed", {}},
               std::pair<std::string, arguments>{"skipping", {"--on-conflict", "skip"}});
  CAPTURE(name);
  const temp_directory folder;
  output_of({"tar", "-xzf", released("half-done.tar.gz"), "-C", folder.path()});
  const test_database whole{shared_server(), "source",
                            read_file(released("schema.sql")) + read_file(released("rows.sql")) +
                                read_file(released("log.sql"))};
  const test_database target{shared_server(), "target",
                             read_file(folder / "half-done" / (name + ".sql"))};
  REQUIRE(contains(target.dump("--schema-only"), "pgflume_resume_"));

  check_ends(target.load(mode + arguments{"-j", "2", "--resume", folder / "half-done/dump"}), 0);
  // The tables' own definitions are left out: they are restored from a dump here, and from
  // PostgreSQL 18 on that gives a partition's NOT NULL another name.
  for (const char* section : {"--section=data", "--section=post-data"}) {
    CAPTURE(section);
    const bool is_whole = target.dump(section) == whole.dump(section);
    CHECK(is_whole);
  }
  CHECK_FALSE(contains(target.dump("--schema-only"), "pgflume_resume_"));
}

}  // namespace
}  // namespace pgflume::test
