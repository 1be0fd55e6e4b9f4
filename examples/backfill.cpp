// Works the whole of the warehouse's `revenue` out anew from the shop's sales, and writes only the
// rows that differ. It reads on several threads, and changes all or nothing.
//
// docs/tutorial.md explains it, and examples/nightly.sql makes its databases.

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string_view>

#include <pgflume/pgflume.hpp>

using namespace std::chrono;

int main() try {
  const pgflume::connector shop = [] { return pgflume::connection{"dbname=shop"}; };
  pgflume::connection warehouse{"dbname=warehouse"};

  auto load = pgflume::load_rows<std::int64_t, sys_days, int, std::int64_t, std::string_view>(
      warehouse, "revenue", {"sale_id", "day", "item_id", "cents", "coupon"},
      {.on_conflict = pgflume::conflict_action::update});

  const pgflume::table_selection all_sales{
      .name = "sale", .columns = {"id", "sold_at", "item_id", "quantity", "price", "coupon"}};
  pgflume::scan_table(shop, all_sales, {.jobs = 4}, [&](pgflume::table_scan& sales) {
    auto writer = load.writer();
    sales.for_each([&](std::int64_t id, sys_time<microseconds> sold_at, int item, int quantity,
                       const pgflume::decimal& price, std::optional<std::string_view> coupon) {
      writer.write(id, floor<days>(sold_at), item, quantity * price.to_units(2),
                   coupon.value_or("none"));
    });
  });

  const pgflume::load_summary done = load.finish();
  std::cout << done.inserted << " added, " << done.updated << " corrected, " << done.unchanged
            << " unchanged\n";
} catch (const std::exception& failure) {
  std::cerr << "backfill: " << failure.what() << '\n';
  return 1;
}
