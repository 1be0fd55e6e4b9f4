// Writes what `rowdump -F csv` does, without read coalescing, for which rowdump has no flag.

#include <pgflume/pgflume.hpp>

#include "client.hpp"

namespace {

void run(const bench::job& work) {
  if (work.mode != "uncoalesced") bench::reject_mode(work);
  pgflume::connection db{work.conninfo, {.coalescing = pgflume::read_coalescing::off}};
  pgflume::output_file output = pgflume::output_file::standard_output();
  pgflume::export_query(db, work.sql, output, {.output = {.format = pgflume::file_format::csv}});
  output.commit();
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
