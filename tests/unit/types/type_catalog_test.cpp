#include "client/type_catalog.hpp"

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/server.hpp"

namespace pgflume::client {
namespace {

namespace oids = detail::oids;
using shape = catalog_type::kind;

type_catalog catalog_of(connection& db, const std::string& condition) {
  type_catalog types;
  const std::string sql =
      type_catalog::sql("select 0 as place, oid as type from pg_type where " + condition,
                        type_catalog::wording::with_names);
  for (const row& each : db.rows(sql)) types.add(each.view());
  return types;
}

TEST_CASE("one look-up finds all that a type is made of", "[types]") {
  connection db{test::shared_server().conninfo()};
  db.execute("begin");
  db.execute("create extension if not exists hstore");
  db.execute("create type tree_mood as enum ('a')");
  db.execute("create domain tree_price as numeric(6, 2) not null default 1.5");
  db.execute("create domain tree_cost as tree_price");
  db.execute("create type tree_span as range (subtype = tree_mood)");
  db.execute(R"(create type tree_top as
                (costs tree_cost[], gone int, "A b" tree_span, tags hstore, rights aclitem))");
  db.execute("alter type tree_top drop attribute gone");
  const auto id = [&](const std::string& name) {
    return db.fetch_value<oid>({"select $1::text::regtype::oid", name});
  };
  const type_catalog types = catalog_of(db, "typname = 'tree_top'");

  const catalog_type& top = types[id("tree_top")];
  REQUIRE(top.shape == shape::composite);
  REQUIRE(top.parts.size() == 4);
  CHECK(top.parts[1].name == "A b");
  CHECK(types[top.parts[1].type].shape == shape::range);
  CHECK(types[top.parts[2].type].row->forms.kind == types::family::hstore);
  CHECK(types[top.parts[2].type].has_json_cast);
  CHECK_FALSE(types[top.parts[3].type].can_send);
  CHECK_FALSE(types[top.parts[3].type].can_receive);
  CHECK(types.all_in(top.id) == std::set{top.id, id("tree_cost[]"), id("tree_cost"),
                                         id("tree_price"), oids::numeric, id("tree_span"),
                                         id("tree_mood"), id("hstore"), id("aclitem")});
  CHECK(types[id("tree_mood")].shape == shape::enumeration);
  CHECK(types.built_in_base_of(id("tree_cost[]")) == id("numeric[]"));
  CHECK(types.built_in_base_of(id("tree_span")) == 0);

  const catalog_type& price = types[id("tree_price")];
  CHECK(price.is_not_null);
  CHECK(price.default_sql == "1.5");
  CHECK(price.modifier == (6 << 16 | 2) + 4);
  CHECK(types.base_of(id("tree_cost")).name == "numeric");
}

TEST_CASE("the table of types agrees with the catalog", "[types]") {
  connection db{test::shared_server().conninfo()};
  const type_catalog types = catalog_of(db, "oid < 10000");
  const auto built_in = db.fetch<oid>("select oid from pg_type where oid < 10000");
  REQUIRE(built_in.size() > 150);
  for (const oid id : built_in) {
    const catalog_type& found = types[id];
    CAPTURE(found.name);
    if (found.shape == shape::array) {
      CHECK(found.parts.at(0).type == oids::element_of(id));
      continue;
    }
    const types::family kind = found.row->forms.kind;
    CHECK(found.row->name == found.name);
    CHECK((kind == types::family::object_name) == found.name.starts_with("reg"));
    // These two have a text, which JSON quotes.
    if (found.name != "void" && found.name != "cstring") {
      CHECK((kind == types::family::pseudo) == (found.shape == shape::pseudo));
    }
    const catalog_type& range =
        found.shape == shape::multirange ? types[found.parts[0].type] : found;
    CHECK(types::range_family_of(id).bound ==
          (range.shape == shape::range ? range.parts[0].type : 0));
  }
}

TEST_CASE("looking types up is far too cheap for JIT", "[types]") {
  connection db{test::shared_server().conninfo()};
  const std::string sql = type_catalog::sql("select 0 as place, oid as type from pg_type",
                                            type_catalog::wording::with_names);
  const std::string plan = db.fetch<std::string>("explain " + sql).front();
  CHECK(std::stod(plan.substr(plan.find("..") + 2)) < 25'000);  // JIT starts at 100,000.
}

}  // namespace
}  // namespace pgflume::client
