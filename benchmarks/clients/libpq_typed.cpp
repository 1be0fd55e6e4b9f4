// Decodes every column from libpq's text, with hand-written parsers.

#include "libpq.hpp"
#include "text_parsers.hpp"

namespace {

namespace libpq = bench::libpq;
namespace parse = bench::parse;

/// A row's fields. NULL is empty, which every parser refuses.
struct fields {
  const PGresult* rows;
  int row;

  std::string_view operator[](int column) const {
    return {PQgetvalue(rows, row, column),
            static_cast<std::size_t>(PQgetlength(rows, row, column))};
  }
};

void add_event(fields row, auto& digest) {
  const std::string_view lon = row[4];
  bench::add_row(digest, parse::number<std::int64_t>(row[0]), parse::uuid(row[1]),
                 parse::timestamptz(row[2]), parse::number<double>(row[3]),
                 lon.empty() ? std::nullopt : std::optional{parse::number<double>(lon)},
                 row[5] == "t", row[6]);
}

void add_line_item(fields row, auto& digest) {
  bench::add_row(digest, parse::number<std::int64_t>(row[0]), parse::number<std::int32_t>(row[1]),
                 parse::number<std::int32_t>(row[2]), parse::number<std::int32_t>(row[3]),
                 parse::hundredths(row[4]), parse::hundredths(row[5]), parse::hundredths(row[6]),
                 parse::hundredths(row[7]), row[8], row[9], parse::day(row[10]),
                 parse::day(row[11]), parse::day(row[12]), row[13], row[14], row[15]);
}

void for_each_row(PGconn* db, const bench::job& work, auto on_row) {
  const auto on_part = [&](const PGresult* part) {
    const int row_count = PQntuples(part);
    for (int row = 0; row < row_count; ++row) on_row(fields{part, row});
  };
  if (work.mode == "single") return libpq::for_each_single_row(db, work.sql, on_part);
#ifdef LIBPQ_HAS_CHUNK_MODE
  if (work.mode == "chunked") return libpq::for_each_chunk(db, work.sql, on_part);
#endif
  bench::reject_mode(work);
}

void run(const bench::job& work) {
  const libpq::connection db = libpq::connect(work.conninfo);
  const auto read = [&](auto& digest) {
    if (bench::table_of(work) == bench::table::events) {
      for_each_row(db.get(), work, [&](fields row) { add_event(row, digest); });
    } else {
      for_each_row(db.get(), work, [&](fields row) { add_line_item(row, digest); });
    }
  };
  if (work.any_order) return bench::report_digest<bench::unordered_hash>(work, read);
  bench::report_digest(work, read);
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
