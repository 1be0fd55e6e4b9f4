#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <pgflume/pgflume.hpp>
#include <pgflume/structs.hpp>

#include "integration/typed/both_formats.hpp"
#include "integration/typed/routes.hpp"
#include "support/allocations.hpp"

namespace {

enum class mood { sad, glad };

struct item {
  std::int64_t id;
  std::optional<std::string> name;
  bool operator==(const item&) const = default;
};

}  // namespace

template <>
struct pgflume::codec<mood> {
  static mood from_text(std::string_view text) {
    if (text != "sad" && text != "so glad") throw std::invalid_argument{"no such mood"};
    return text == "sad" ? mood::sad : mood::glad;
  }
  static void to_text(mood value, std::string& out) {
    out += value == mood::sad ? "sad" : "so glad";
  }
};

namespace pgflume::test {
namespace {

constexpr auto two_items = "select * from (values (1, 'bolt'), (2, null)) item (id, name)";

int total = 0;
void add_to_total(int value) noexcept { total += value; }

TEST_CASE("every shape of callback gets the same rows", "[row_shapes]") {
  connection db{direct_or_pooled()};
  using name = std::optional<std::string>;
  const std::vector<item> expected{{1, "bolt"}, {2, std::nullopt}};
  std::vector<item> seen;
  const auto check = [&](const summary& done) {
    CHECK(done.rows == 2);
    CHECK((std::exchange(seen, {}) == expected));
  };
  const auto keep = [&](int id, const name& text) { seen.push_back({id, text}); };

  check(db.for_each(two_items, keep));
  check(db.for_each(two_items, [&](item each) mutable { seen.push_back(std::move(each)); }));
  check(db.for_each(two_items, [&](const std::pair<int, name>& both) { std::apply(keep, both); }));
  check(db.for_each(two_items, [&](row_view view) { seen.push_back(view.as<item>()); }));
  check(db.for_each(two_items, [&](const row& own) { std::apply(keep, own.as<int, name>()); }));
  check(db.for_each<int, name>(two_items, [&](auto id, auto text) { keep(id, text); }));
  check(db.for_each<int, name>(two_items, [&](auto both) { std::apply(keep, both); }));
  check(db.for_each<item>(two_items, [&](auto each) { seen.push_back(each); }));
  check(db.for_each<item>(two_items, [&](auto id, auto text) { seen.push_back({id, text}); }));
  CHECK((db.fetch<item>(two_items) == expected));
  CHECK((db.fetch(two_items)[0].as<item>() == expected[0]));
  CHECK(db.fetch_one("select 1 as a, 2 as b")["b"].as<int>() == 2);

  total = 0;
  db.for_each("select generate_series(1, 4)", add_to_total);
  db.for_each("select from generate_series(1, 3)", [] { ++total; });
  CHECK(total == 13);
}

TEST_CASE("a user's enum and a struct of parameters", "[row_shapes]") {
  connection db{direct_or_pooled()};
  db.execute_script(
      "begin; create type mood as enum ('sad', 'so glad', 'odd');"
      "create table item (id int8, name text)");
  const std::vector moods{mood::glad, mood::sad};
  CHECK((db.fetch_value<mood>({"select $1::mood", mood::glad}) == mood::glad));
  CHECK((db.fetch_value<std::vector<mood>>({"select $1::mood[]", moods}) == moods));
  CHECK(mentions(thrown_by<value_error>([&] { db.fetch_value<mood>("select 'odd'::mood"); }),
                 "::mood: no such mood"));

  const std::vector<item> items{{1, "bolt"}, {2, std::nullopt}};
  db.execute_many("insert into item values ($1, $2)", items);
  CHECK((db.fetch<item>("select * from item order by id") == items));
  db.execute("rollback");
}

TEST_CASE("errors name the column, the row and both types", "[row_shapes]") {
  connection db{direct_or_pooled()};
  transaction work{db};  // Outside one, a message goes on to say what was committed.
  CHECK(thrown_by<type_error>([&] { db.fetch<int>("select 'a' as tag where false"); }).what() ==
        std::string{"cannot read column \"tag\" (text) as std::int32_t: cast the column in the "
                    "SQL, or use another C++ type"});
  CHECK(thrown_by<value_error>([&] { db.fetch<int, std::string>(two_items); }).what() ==
        std::string{"cannot read column \"name\" (text) of the row at index 1 as std::string: the "
                    "value is NULL, which takes a std::optional"});
  CHECK(thrown_by<type_error>([&] { db.fetch<int>(two_items); }).what() ==
        std::string{"the result has 2 columns (\"id\", \"name\"), but the C++ types are for 1"});
  CHECK(mentions(thrown_by<type_error>([&] { db.fetch<item>("select 1, 'a', 3"); }), "3 columns"));
  work.rollback();
  CHECK(db.state() == connection_state::idle);
}

TEST_CASE("typed rows allocate nothing", "[row_shapes]") {
  connection db{direct_or_pooled()};
  const auto allocations_for = [&](int rows) {
    std::int64_t sum = 0;
    const std::size_t before = allocations();
    db.for_each(
        {"select i, i::float8, i > 0, i::text, i::numeric from generate_series(1, $1) i", rows},
        [&](std::int64_t whole, double, bool, std::optional<std::string_view>, int again) {
          sum += whole + again;
        });
    const std::size_t made = allocations() - before;
    CHECK(sum == std::int64_t{rows} * (rows + 1));
    return made;
  };
  allocations_for(20000);
  const std::size_t for_few = allocations_for(10);
  CHECK(allocations_for(20000) <= for_few + 10);
}

}  // namespace
}  // namespace pgflume::test
