// Streams typed rows from one database, transforms them, and writes all or none to another:
//
//     etl "dbname=shop" "dbname=warehouse"
//
// source: sale (id bigint, at timestamptz, price numeric(15, 2), quantity int, coupon text)
// target: revenue (sale_id bigint, day date, cents bigint, coupon text)

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string_view>

#include <pgflume/pgflume.hpp>

using namespace std::chrono;

int main(int argc, char** argv) try {
  if (argc != 3) {
    std::cerr << "usage: etl SOURCE TARGET\n";
    return 2;
  }
  pgflume::connection source{argv[1]};
  pgflume::connection target{argv[2]};
  // Any exception below leaves the load unfinished, and so the target as it was.
  auto load = target.copy_in<std::int64_t, sys_days, std::int64_t, std::string_view>("revenue");

  source.for_each({"select id, at, price * quantity, coupon from sale where quantity > $1", 0},
                  [&](std::int64_t id, sys_time<microseconds> at, const pgflume::decimal& total,
                      std::optional<std::string_view> coupon) {
                    load.write(id, floor<days>(at), total.to_units(2), coupon.value_or("none"));
                  });
  const pgflume::summary done = load.finish();
  std::cout << "loaded " << done.rows << " rows\n";
} catch (const std::exception& failure) {
  std::cerr << failure.what() << '\n';
  return 1;
}
