// Streams typed rows from one database, transforms them, and writes all or none to another:
//
//     etl "dbname=shop" "dbname=warehouse"
//
// source: sale (id bigint, at timestamptz, price numeric(15, 2), quantity int, coupon text)
// target: revenue (sale_id bigint, day date, cents bigint, coupon text)

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <pgflume/pgflume.hpp>

using namespace std::chrono;

using revenue = std::tuple<std::int64_t, sys_days, std::int64_t, std::string>;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: etl SOURCE TARGET\n";
    return 2;
  }
  pgflume::connection source{argv[1]};
  pgflume::connection target{argv[2]};
  pgflume::transaction load{target};  // Any exception below rolls it back.

  // Memory stays flat, however many sales there are.
  constexpr std::size_t rows_per_write = 1000;
  std::vector<revenue> pending;
  std::uint64_t written = 0;
  const auto write_pending = [&] {
    written += target.execute_many("insert into revenue values ($1, $2, $3, $4)", pending).rows;
    pending.clear();
  };

  source.for_each({"select id, at, price * quantity, coupon from sale where quantity > $1", 0},
                  [&](std::int64_t id, sys_time<microseconds> at, const pgflume::decimal& total,
                      std::optional<std::string> coupon) {
                    pending.emplace_back(id, floor<days>(at), total.to_units(2),
                                         std::move(coupon).value_or("none"));
                    if (pending.size() == rows_per_write) write_pending();
                  });
  write_pending();

  load.commit();
  std::cout << "loaded " << written << " rows\n";
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
