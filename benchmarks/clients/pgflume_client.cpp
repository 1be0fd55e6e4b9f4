// Reads a result through pgflume's public API.

#include <pgflume/pgflume.hpp>

#include "client.hpp"
#include "touch.hpp"

namespace {

using bench::touch;

void read_views(pgflume::connection& db, const pgflume::query& query, auto& digest) {
  db.for_each(query, [&](pgflume::row_view row) { touch(row, digest); });
}

void read_owned_rows(pgflume::connection& db, const pgflume::query& query, auto& digest) {
  for (const pgflume::row row : db.rows(query)) {
    // A compiler may drop the allocation and the copy of a row that it sees no one keep.
    asm volatile("" : : "r"(&row) : "memory");
    touch(row.view(), digest);
  }
}

void read_full_result(pgflume::connection& db, const pgflume::query& query, auto& digest) {
  const pgflume::result all = db.fetch(query);
  for (const pgflume::row_view row : all) touch(row, digest);
}

void run(const bench::job& work) {
  const bool uncoalesced = work.mode == "for_each-uncoalesced";
  pgflume::connection_options options;
  if (uncoalesced) options.coalescing = pgflume::read_coalescing::off;
  pgflume::connection db{work.conninfo, options};
  const pgflume::query query{work.sql};

  bench::report_digest(work, [&](auto& digest) {
    if (work.mode == "for_each" || uncoalesced) return read_views(db, query, digest);
    if (work.mode == "rows") return read_owned_rows(db, query, digest);
    if (work.mode == "fetch") return read_full_result(db, query, digest);
    bench::reject_mode(work);
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
