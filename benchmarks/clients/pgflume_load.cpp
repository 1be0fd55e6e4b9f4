// Loads C++ values through `copy_in` or `load_rows`.

#include <pgflume/pgflume.hpp>

#include "load_sample.hpp"

namespace {

using bench::date;
using pgflume::decimal;
using std::int32_t;
using std::int64_t;
using std::string;

template <class... Ts>
void load(const bench::job& work) {
  pgflume::connection db{work.conninfo};
  const auto sample = db.fetch<Ts...>(bench::sample_sql(work));
  db.execute_script(bench::emptying_sql(work));
  const auto write_all = [&](auto writer) {
    for (unsigned long round = 0; round < work.repeat; ++round) {
      for (const auto& row : sample) writer.write(row);
    }
    return writer.finish();
  };
#ifndef PGFLUME_CLIENT_ONLY
  if (work.mode == "load_rows") {
    return bench::report_rows(
        write_all(pgflume::load_rows<std::tuple<Ts...>>(db, bench::load_target)).loaded);
  }
#endif
  if (work.mode != "copy_in") bench::reject_mode(work);
  bench::report_rows(write_all(db.copy_in<std::tuple<Ts...>>(bench::load_target)).rows);
}

void run(const bench::job& work) {
  if (bench::table_of(work) == bench::table::events) {
    return load<int64_t, pgflume::uuid, bench::instant, double, std::optional<double>, bool,
                string>(work);
  }
  load<int64_t, int32_t, int32_t, int32_t, decimal, decimal, decimal, decimal, string, string, date,
       date, date, string, string, string>(work);
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
