// Decodes every column through the signature of a `for_each` callback.

#include <pgflume/pgflume.hpp>

#include "pgflume_typed.hpp"

namespace {

void run(const bench::job& work) {
  if (work.mode != "for_each") bench::reject_mode(work);
  pgflume::connection db{work.conninfo};
  const pgflume::query query{work.sql};
  bench::report_digest(work, [&](auto& digest) {
    if (bench::table_of(work) == bench::table::events) {
      db.for_each(query, bench::event_reader(digest));
    } else {
      db.for_each(query, bench::line_item_reader(digest));
    }
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
