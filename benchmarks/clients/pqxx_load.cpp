// Loads C++ values through libpqxx's `stream_to`. It converts integers, floats and booleans itself.
// Uuids, dates, timestamps and numerics are handed to it as ready text, which is not timed.

// In libpqxx 8.0, an assertion in stream_to is off by one, and fails on every `false`.
#define NDEBUG

#include <pqxx/pqxx>
#include <tuple>
#include <vector>

#include "load_sample.hpp"

namespace {

using std::int32_t;
using std::int64_t;
using std::string;

template <class... Ts>
void load(const bench::job& work) {
  pqxx::connection db{work.conninfo};
  pqxx::nontransaction tx{db};
  std::vector<std::tuple<Ts...>> sample;
  for (const auto& row : tx.exec(bench::sample_sql(work))) {
    int column = 0;
    const auto next_field = [&] { return row[column++]; };
    sample.push_back({next_field().template as<Ts>()...});
  }
  tx.exec(bench::emptying_sql(work));
#if PQXX_VERSION_MAJOR >= 7
  auto writer = pqxx::stream_to::table(tx, {bench::load_target});
#else
  pqxx::stream_to writer{tx, bench::load_target};
#endif
  for (unsigned long round = 0; round < work.repeat; ++round) {
    for (const auto& row : sample) writer << row;
  }
  writer.complete();
  bench::report_rows(work.repeat * sample.size());
}

void run(const bench::job& work) {
  if (work.mode != "stream_to") bench::reject_mode(work);
  if (bench::table_of(work) == bench::table::events) {
    return load<int64_t, string, string, double, std::optional<double>, bool, string>(work);
  }
  load<int64_t, int32_t, int32_t, int32_t, string, string, string, string, string, string, string,
       string, string, string, string, string>(work);
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
