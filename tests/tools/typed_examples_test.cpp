// The example programs of the typed API.

#include <filesystem>
#include <string>

#include "support/catch.hpp"
#include "support/files.hpp"
#include "support/process.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

std::string example(const char* name) { return std::filesystem::path{PGFLUME_EXAMPLES} / name; }

TEST_CASE("the ETL example loads all rows or none", "[examples]") {
  const std::string conninfo = shared_server().conninfo() + " options=-csearch_path=etl";
  shared_server().psql(R"(
      create schema etl;
      create table etl.sale as
        select i::bigint as id, timestamptz '1969-12-01 00:00+00' + i * interval '1 hour' as at,
               (i / 100.0)::numeric(15, 2) as price, i % 7 as quantity,
               case when i % 3 = 0 then 'it''s ' || i end as coupon
        from generate_series(1, 2500) i;
      create table etl.revenue (sale_id bigint, day date, cents bigint, coupon text))");

  CHECK(output_of({example("etl"), conninfo, conninfo}) == "loaded 2143 rows\n");
  const std::string expected = shared_server().copy_out(
      "select id, (at at time zone 'UTC')::date, (price * quantity * 100)::bigint, "
      "coalesce(coupon, 'none') from etl.sale where quantity > 0 order by id");
  const std::string loaded = "select * from etl.revenue order by sale_id";
  CHECK(shared_server().copy_out(loaded) == expected);

  // This comes after rows have been sent, which must not stay.
  shared_server().psql("insert into etl.sale values (2501, 'infinity', 1, 1)");
  const process_result failed = run({example("etl"), conninfo, conninfo});
  CHECK(failed.status == 1);
  CHECK(failed.err.find("infinity") != std::string::npos);
  CHECK(shared_server().copy_out(loaded) == expected);
  shared_server().psql("drop schema etl cascade");
}

TEST_CASE("the copying example moves a table between two servers", "[examples]") {
  const server target;
  target.psql(read_file(source_path("tests/support/edge-values.sql")));
  for (const std::string table : {"edge.times", "edge.others"}) {
    target.psql("truncate " + table);
    const process_result copied =
        run({example("copy_table"), shared_server().conninfo(), target.conninfo(), table});
    CHECK(copied.status == 0);
    CHECK(copied.err.ends_with("trying text\n") == (table == "edge.others"));
    CHECK(target.copy_out("table " + table) == shared_server().copy_out("table " + table));
  }
}

TEST_CASE("the codec example sends and reads an enum", "[examples]") {
  CHECK(output_of({example("enum_codec"), shared_server().conninfo()}) ==
        "parcel 1: shipped\nparcel 3: unknown\n");
}

}  // namespace
}  // namespace pgflume::test
