// Teaches pgflume an enum, which then serves as a parameter and a column, in optionals and vectors
// too:
//
//     enum_codec "dbname=shop"

#include <algorithm>
#include <array>
#include <cstddef>
#include <exception>
#include <iostream>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include <pgflume/pgflume.hpp>

enum class stage { ordered, shipped, delivered };

constexpr std::array<std::string_view, 3> stage_labels{"ordered", "shipped", "delivered"};

std::string_view label_of(stage value) { return stage_labels.at(static_cast<std::size_t>(value)); }

template <>
struct pgflume::codec<stage> {
  static stage from_text(std::string_view text) {
    const auto* found = std::find(stage_labels.begin(), stage_labels.end(), text);
    // The caller gets a value_error that adds the row and the column.
    if (found == stage_labels.end()) throw std::invalid_argument{"no such stage"};
    return static_cast<stage>(found - stage_labels.begin());
  }
  static void to_text(stage value, std::string& out) { out += label_of(value); }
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
                std::cout << "parcel " << id << ": " << (reached ? label_of(*reached) : "unknown")
                          << '\n';
              });
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
