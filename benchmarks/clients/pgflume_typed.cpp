// Decodes every column through the signature of a `for_each` callback.

#include <pgflume/pgflume.hpp>

#include "typed_values.hpp"

namespace {

using bench::date;
using pgflume::decimal;
using std::int32_t;
using std::int64_t;
using std::string_view;

void read_events(pgflume::connection& db, const pgflume::query& query, auto& digest) {
  db.for_each(query, [&](int64_t id, pgflume::uuid device, bench::instant at, double lat,
                         std::optional<double> lon, bool ok, string_view kind) {
    bench::add_row(digest, id, device.octets, at, lat, lon, ok, kind);
  });
}

void read_lineitem(pgflume::connection& db, const pgflume::query& query, auto& digest) {
  db.for_each(query, [&](int64_t order, int32_t part, int32_t supplier, int32_t line,
                         const decimal& quantity, const decimal& price, const decimal& discount,
                         const decimal& tax, string_view flag, string_view status, date shipped,
                         date committed, date received, string_view instruction, string_view mode,
                         string_view comment) {
    bench::add_row(digest, order, part, supplier, line, quantity.to_units(2), price.to_units(2),
                   discount.to_units(2), tax.to_units(2), flag, status, shipped, committed,
                   received, instruction, mode, comment);
  });
}

void run(const bench::job& work) {
  if (work.mode != "for_each") bench::reject_mode(work);
  pgflume::connection db{work.conninfo};
  const pgflume::query query{work.sql};
  bench::report_digest(work, [&](auto& digest) {
    if (bench::table_of(work) == bench::table::events) return read_events(db, query, digest);
    read_lineitem(db, query, digest);
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
