// Decodes every column of a table through `scan_table`, with `--streams` as its jobs.

#include <vector>

#include <pgflume/scan.hpp>

#include "pgflume_typed.hpp"

namespace {

template <class Digest>
void scan_into(const bench::job& work) {
  const bool is_events = bench::table_of(work) == bench::table::events;
  std::vector<Digest> by_thread(work.streams);
  pgflume::scan_table([&] { return pgflume::connection{work.conninfo}; },
                      {is_events ? "events" : "lineitem"},
                      {.jobs = static_cast<std::uint32_t>(work.streams)},
                      [&](pgflume::table_scan& rows) {
                        // Neighbours in the vector would share a cache line.
                        Digest digest;
                        if (is_events) {
                          rows.for_each(bench::event_reader(digest));
                        } else {
                          rows.for_each(bench::line_item_reader(digest));
                        }
                        by_thread[rows.thread_number()] = digest;
                      });
  std::uint64_t rows = 0;
  std::uint64_t sum = 0;
  for (const Digest& each : by_thread) {
    rows += each.rows();
    sum += each.value();
  }
  bench::print_digest(rows, sum);
}

void run(const bench::job& work) {
  if (work.mode != "for_each") bench::reject_mode(work);
  work.verify ? scan_into<bench::unordered_hash>(work) : scan_into<bench::checksum>(work);
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
