// The job of examples/backfill.cpp, within one database. The mode is the number of the scan's jobs.

#include <pgflume/pgflume.hpp>

#include "load_sample.hpp"

namespace {

void run(const bench::job& work) {
  using std::chrono::days;
  const auto jobs = static_cast<std::uint32_t>(std::stoul(work.mode));
  const pgflume::connector connect = [&] { return pgflume::connection{work.conninfo}; };
  auto load = pgflume::load_rows<std::int64_t, bench::date, int, std::int64_t, std::string_view>(
      connect, "etl.revenue", {"sale_id", "day", "item_id", "cents", "coupon"},
      {.on_conflict = pgflume::conflict_action::update});

  const pgflume::table_selection all_sales{
      .name = "etl.sale", .columns = {"id", "sold_at", "item_id", "quantity", "price", "coupon"}};
  pgflume::scan_table(connect, all_sales, {.jobs = jobs}, [&](pgflume::table_scan& sales) {
    auto writer = load.writer();
    sales.for_each([&](std::int64_t id, bench::instant sold_at, int item, int quantity,
                       const pgflume::decimal& price, std::optional<std::string_view> coupon) {
      writer.write(id, std::chrono::floor<days>(sold_at), item, quantity * price.to_units(2),
                   coupon.value_or("none"));
    });
  });
  const pgflume::load_summary done = load.finish();
  bench::report_rows(done.inserted + done.updated);
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
