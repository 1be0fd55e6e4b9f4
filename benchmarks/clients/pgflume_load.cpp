// Loads C++ values through `copy_in`.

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
  auto writer = db.copy_in<std::tuple<Ts...>>(bench::load_target);
  for (unsigned long round = 0; round < work.repeat; ++round) {
    for (const auto& row : sample) writer.write(row);
  }
  bench::report_rows(writer.finish().rows);
}

void run(const bench::job& work) {
  if (work.mode != "copy_in") bench::reject_mode(work);
  if (bench::table_of(work) == bench::table::events) {
    return load<int64_t, pgflume::uuid, bench::instant, double, std::optional<double>, bool,
                string>(work);
  }
  load<int64_t, int32_t, int32_t, int32_t, decimal, decimal, decimal, decimal, string, string, date,
       date, date, string, string, string>(work);
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
