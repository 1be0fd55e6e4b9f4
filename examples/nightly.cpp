// The program that docs/tutorial.md builds. It copies one day's sales from the database `shop` to
// the database `warehouse`, brings the items up to date from item.csv, and writes a report.
// nightly.sql makes both databases.
//
//     nightly 2024-03-01

#include <chrono>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <string>
#include <string_view>

#include <pgflume/pgflume.hpp>

using namespace std::chrono;

namespace {

pgflume::query sales_of(sys_days day) {
  const sys_seconds midnight = day;
  return {
      "select id, item_id, quantity, price, coupon from sale where sold_at >= $1 and sold_at < $2",
      midnight, midnight + days{1}};
}

std::uint64_t copy_sales(pgflume::connection& shop, pgflume::connection& warehouse, sys_days day) {
  auto load = warehouse.copy_in<std::int64_t, sys_days, int, std::int64_t, std::string_view>(
      "revenue", {"sale_id", "day", "item_id", "cents", "coupon"});
  shop.for_each(sales_of(day),
                [&](std::int64_t id, int item, int quantity, const pgflume::decimal& price,
                    std::optional<std::string_view> coupon) {
                  load.write(id, day, item, quantity * price.to_units(2), coupon.value_or("none"));
                });
  return load.finish().rows;
}

void write_report(pgflume::connection& warehouse, sys_days day) {
  const pgflume::query totals{
      "select item_id, name, sum(cents) as cents from revenue left join item on id = item_id "
      "where day = $1 group by item_id, name order by item_id",
      day};
  pgflume::output_file file{"report.csv"};
  pgflume::export_query(warehouse, totals, file,
                        {.output = {.format = pgflume::file_format::csv, .header = true}});
  file.commit();
}

bool update_items(pgflume::connection& warehouse) {
  warehouse.execute("create temp table stage (id int primary key, name text not null)");
  try {
    if (pgflume::load_files(warehouse, "stage", {"item.csv"}).loaded == 0) return false;
  } catch (const pgflume::record_error& bad) {
    std::cerr << "nightly: " << bad.what() << '\n';
    return false;
  }
  warehouse.execute_script(
      "insert into item table stage on conflict (id) do update set name = excluded.name;"
      "update item set on_sale = id in (select id from stage)");
  return true;
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 2) {
    std::cerr << "usage: nightly DAY\n";
    return 2;
  }
  pgflume::connection shop{"dbname=shop"};
  const auto day = shop.fetch_value<sys_days>({"select $1::date", argv[1]});
  pgflume::connection warehouse{"dbname=warehouse"};

  pgflume::transaction work{warehouse};
  warehouse.execute({"delete from revenue where day = $1", day});
  const std::uint64_t copied = copy_sales(shop, warehouse, day);
  const bool has_new_items = update_items(warehouse);
  work.commit();
  std::cout << "copied " << copied << " sales\n";

  write_report(warehouse, day);
  if (!has_new_items) {
    std::cerr << "nightly: the items are still yesterday's\n";
    return 3;
  }
} catch (const std::exception& failure) {
  std::cerr << "nightly: " << failure.what() << '\n';
  return 1;
}
