// Decodes every column through libpqxx's typed stream. It converts integers, floats and booleans
// itself. The rest come as views, for the same parsers as in libpq_typed.cpp.

#include <pqxx/pqxx>
#include <tuple>

#include "text_parsers.hpp"

namespace {

namespace parse = bench::parse;
using std::int32_t;
using std::int64_t;

#if PQXX_VERSION_MAJOR >= 7
using text = std::string_view;

template <class... Ts>
void stream(pqxx::transaction_base& tx, const std::string& sql, auto on_row) {
  for (const auto& row : tx.stream<Ts...>(sql)) std::apply(on_row, row);
}
#else
// libpqxx 6 has no views, and streams only a "table", whose name it pastes into a COPY.
using text = std::string;

template <class... Ts>
void stream(pqxx::transaction_base& tx, const std::string& sql, auto on_row) {
  pqxx::stream_from rows{tx, "(" + sql + ")"};
  std::tuple<Ts...> row;
  while (rows >> row) std::apply(on_row, row);
  rows.complete();
}
#endif

using std::string_view;

void read_events(pqxx::transaction_base& tx, const std::string& sql, auto& digest) {
  stream<int64_t, text, text, double, std::optional<double>, bool, text>(
      tx, sql,
      [&](int64_t id, string_view device, string_view at, double lat, std::optional<double> lon,
          bool ok, string_view kind) {
        bench::add_row(digest, id, parse::uuid(device), parse::timestamptz(at), lat, lon, ok, kind);
      });
}

void read_lineitem(pqxx::transaction_base& tx, const std::string& sql, auto& digest) {
  stream<int64_t, int32_t, int32_t, int32_t, text, text, text, text, text, text, text, text, text,
         text, text, text>(
      tx, sql,
      [&](int64_t order, int32_t part, int32_t supplier, int32_t line, string_view quantity,
          string_view price, string_view discount, string_view tax, string_view flag,
          string_view status, string_view shipped, string_view committed, string_view received,
          string_view instruction, string_view mode, string_view comment) {
        bench::add_row(digest, order, part, supplier, line, parse::hundredths(quantity),
                       parse::hundredths(price), parse::hundredths(discount),
                       parse::hundredths(tax), flag, status, parse::day(shipped),
                       parse::day(committed), parse::day(received), instruction, mode, comment);
      });
}

void run(const bench::job& work) {
  if (work.mode != "stream") bench::reject_mode(work);
  pqxx::connection db{work.conninfo};
  pqxx::nontransaction tx{db};
  bench::report_digest(work, [&](auto& digest) {
    if (bench::table_of(work) == bench::table::events) return read_events(tx, work.sql, digest);
    read_lineitem(tx, work.sql, digest);
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
