// Teaches pgflume an enum, which then serves as a parameter and a column, in optionals and vectors
// too:
//
//     enum_codec "dbname=shop"

#include <array>
#include <exception>
#include <iostream>
#include <optional>
#include <utility>
#include <vector>

#include <pgflume/pgflume.hpp>

enum class stage { ordered, shipped, delivered };

template <>
struct pgflume::enum_labels<stage> {
  static constexpr std::array labels{std::pair{stage::ordered, "ordered"},
                                     std::pair{stage::shipped, "shipped"},
                                     std::pair{stage::delivered, "delivered"}};
};

int main(int argc, char** argv) try {
  pgflume::connection db{argc > 1 ? argv[1] : ""};
  db.execute_script(
      "create type pg_temp.stage as enum ('ordered', 'shipped', 'delivered');"
      "create temporary table parcel (id int, stage pg_temp.stage)");
  db.execute({"insert into parcel values (1, $1), (2, $2), (3, $3)", stage::shipped,
              stage::delivered, std::optional<stage>{}});

  const std::vector<stage> under_way{stage::ordered, stage::shipped};
  db.for_each({"select id, stage from parcel where stage = any($1) or stage is null order by id",
               under_way},
              [](int id, std::optional<stage> reached) {
                std::cout << "parcel " << id << ": "
                          << (reached ? pgflume::label_of(*reached) : "unknown") << '\n';
              });
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
