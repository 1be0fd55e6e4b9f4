// The job of pgflume_etl.cpp in libpqxx: `stream`, `stream_to` a staging table, and one upsert that
// writes only the rows that differ. The mode says how the upsert finds those.

// In libpqxx 8.0, an assertion in stream_to is off by one.
#define NDEBUG

#include <pqxx/pqxx>
#include <tuple>

#include "load_sample.hpp"
#include "text_parsers.hpp"

namespace {

using std::int64_t;

#if PQXX_VERSION_MAJOR >= 7
using text = std::string_view;
#else
using text = std::string;
#endif

constexpr const char* sales_sql =
    "select id, sold_at, item_id, quantity, price, coupon from etl.sale";

std::string upsert_sql(const bench::job& work) {
  const std::string updating = R"(
    on conflict (sale_id) do update set day = excluded.day, item_id = excluded.item_id,
      cents = excluded.cents, coupon = excluded.coupon)";
  if (work.mode == "where") {
    return "insert into etl.revenue as r table stage" + updating + R"(
      where (r.day, r.item_id, r.cents, r.coupon)
        is distinct from (excluded.day, excluded.item_id, excluded.cents, excluded.coupon))";
  }
  if (work.mode != "join") bench::reject_mode(work);
  // A join spares the unchanged rows their look-up in the index, and their lock.
  return R"(
    insert into etl.revenue select s.* from stage s left join etl.revenue r using (sale_id)
    where (r.day, r.item_id, r.cents, r.coupon)
      is distinct from (s.day, s.item_id, s.cents, s.coupon))" +
         updating;
}

void run(const bench::job& work) {
  const std::string upsert = upsert_sql(work);
  pqxx::connection shop{work.conninfo};
  pqxx::connection warehouse{work.conninfo};
  pqxx::nontransaction reading{shop};
  // In UTC, a sale's day is the start of its time's text, so that nothing need parse or print it.
  reading.exec("set timezone = 'UTC'; set datestyle = 'ISO'");
  pqxx::work writing{warehouse};
  writing.exec(
      "set local jit = off; set local work_mem = '256MB'; set local temp_buffers = '256MB';"
      "create temporary table stage (like etl.revenue) on commit drop");

  const auto transform = [](int64_t id, const text& sold_at, int item, int quantity,
                            const text& price, const std::optional<text>& coupon) {
    return std::tuple{id, sold_at.substr(0, 10), item, quantity * bench::parse::hundredths(price),
                      coupon.value_or("none")};
  };
#if PQXX_VERSION_MAJOR >= 7
  auto stage = pqxx::stream_to::table(writing, {"stage"});
  for (const auto& sale :
       reading.stream<int64_t, text, int, int, text, std::optional<text>>(sales_sql))
    stage << std::apply(transform, sale);
#else
  // libpqxx 6 streams only a "table", whose name it pastes into a COPY.
  pqxx::stream_to stage{writing, "stage"};
  pqxx::stream_from sales{reading, "(" + std::string{sales_sql} + ")"};
  for (std::tuple<int64_t, text, int, int, text, std::optional<text>> sale; sales >> sale;)
    stage << std::apply(transform, sale);
  sales.complete();
#endif
  stage.complete();
  const auto changed = writing.exec(upsert).affected_rows();
  writing.commit();
  bench::report_rows(static_cast<std::uint64_t>(changed));
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
