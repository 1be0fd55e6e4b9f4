// Containers from binary to text, against the server's own.
#include "types/containers/printer.hpp"
#include "unit/types/containers.hpp"

namespace pgflume::test::containers {

TEST_CASE("exported containers equal the server's text", "[containers]") {
  connection db{shared_server().conninfo()};
  make_seeds(db);
  std::string all = "select i, s";
  for (const seeded& kind : printed_kinds()) {
    check_exports(db, select_seeded(kind));
    all += ", (" + kind.value + ")::" + kind.type + ", n";
  }
  check_exports(db, all + " from seeds");
  check_exports(db, "select array_agg(sin(j)), null::span from generate_series(1, 100000) j");
}

TEST_CASE("a container travels in binary only if all its parts gain", "[containers]") {
  proxy relay{shared_server()};
  connection db{relay.conninfo()};
  make_seeds(db);
  const auto is_printed = [&](const std::string& value) {
    return is_printed_by_client(relay, db, "select " + value + " as v");
  };
  for (const char* value : {"'{1.5,2.5}'::float4[]", "span(1.5, 2.5)", "'(1.5,,)'::place"}) {
    CHECK(is_printed(value));
  }
  for (const char* value : {"'{15,25}'::int4[]", "'{ok,ok}'::mood[]", "row(1.5::float8)"}) {
    CHECK(!is_printed(value));
  }
  CHECK_THROWS_WITH(
      exported(db, "select set_config('extra_float_digits', '0', true), span(1, 2)", {}),
      "a setting that shapes the column \"span\" changed during the export: have the "
      "server print the values with `wire = text`");
  db.execute("set extra_float_digits = 0");
  CHECK(!is_printed("span(1.5, 2.5)"));
}

TEST_CASE("a container that is cut short or runs on is refused", "[containers]") {
  connection db{shared_server().conninfo()};
  make_seeds(db);
  const oid type = db.fetch_value<oid>("select 'visit[]'::regtype::oid");
  db.execute("create table holder (v visit[])");
  const auto table = client::read_columns(db.fetch(client::columns_lookup("holder")), false);
  const types::printer printer{
      table.catalog.tree_of(type), {"ISO", "UTC", "postgres", "hex", 1, 150'000, "UTF8"}, nullptr};
  const result sent = db.fetch(
      query{"select array[row('(1,2024-01-01,)', '[2024-01-01,)', '{{1},{2}}', '{0}')::visit]"}
          .with_result_formats({wire_format::binary}));
  const std::string_view whole = sent[0][0].bytes();
  const std::string padded = std::string{whole} + std::string(2 * detail::row_padding, '\0');
  std::string text;
  types::string_tail out{text};
  for (std::size_t size = 0; size < whole.size() + 8; ++size) {
    CHECK(printer.print({padded.data(), size}, out) == (size == whole.size()));
  }
}

}  // namespace pgflume::test::containers
