// Runs the shell blocks of docs/recipes.md, a section at a time.

#include "refresh/two_databases.hpp"

namespace pgflume::test {
namespace {

/// A server with the databases that the page names, and the programs on the PATH.
struct recipe_setting {
  recipe_setting() : prod(cluster, "prod", std::string{shop_schema} + shop_rows) {
    prod.sql(
        "create table audit_log as select 1 as id; alter table person add password text;"
        "update person set password = 'secret'");
    for (const std::filesystem::path program : {PGFLUME_ROWDUMP, PGFLUME_ROWLOAD})
      std::filesystem::create_symlink(program, programs / program.filename().string());
  }

  process_result follow(const std::string& heading) const {
    const std::string page = read_file(source_path("docs/recipes.md"));
    const std::size_t start = page.find("\n## " + heading + '\n');
    REQUIRE(start != std::string::npos);
    const std::string section = page.substr(start, page.find("\n## ", start + 1) - start);
    std::string script;
    for (std::size_t at = 0; (at = section.find("```sh\n", at)) != std::string::npos;) {
      at += 6;
      script += section.substr(at, section.find("```", at) - at);
    }
    REQUIRE(!script.empty());
    const std::string path =
        programs.path().string() + ':' + (cluster.directory() / "bin").string();
    return run({"env", "-C", folder.path(), "bash", "-euo", "pipefail", "-c", script},
               {.environment = {{"PGHOST", cluster.directory()},
                                {"PGPORT", std::to_string(cluster.port())},
                                {"PGUSER", "app"},
                                {"PATH", path + ':' + std::getenv("PATH")}}});
  }

  server cluster;
  test_database prod;
  temp_directory folder;
  temp_directory programs;
};

TEST_CASE("the recipes for a staging database work", "[recipes]") {
  const recipe_setting here;
  const test_database stage{here.cluster, "stage", ""};
  check_ends(here.follow("Refresh a staging database"), 0, "no difference");
  const bool are_the_same = stage.dump() == here.prod.dump();
  CHECK(are_the_same);

  check_ends(here.follow("Refresh it with less"), 0);
  CHECK(stage.sql("select count(password), count(*), (select min(at) from sale) from person") ==
        "0|50|2024-01-01\n");
}

TEST_CASE("the recipe for a nightly sync works", "[recipes]") {
  const recipe_setting here;
  const test_database shop{
      here.cluster, "shop",
      "create table item (id serial primary key, sku int unique, name text);"
      "insert into item (sku, name) select i, 'v' from generate_series(1, 100) i"};
  write_file(here.folder / "item.csv", "sku,name\n2,new name\n" + numbered(3, 101));
  check_ends(here.follow("Keep a table in step with a nightly file"), 0);
  CHECK(shop.sql("select min(sku), max(sku), min(name), max(id) from item") ==
        "2|101|new name|101\n");
  CHECK(contains(read_file(here.folder / "result.json"), "\"deleted\": 1,"));
}

}  // namespace
}  // namespace pgflume::test
