#pragma once

// Ownership and error checks for the peers that use libpq.

#include <libpq-fe.h>

#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>

namespace bench::libpq {

struct release {
  void operator()(PGconn* db) const noexcept { PQfinish(db); }
  void operator()(PGresult* rows) const noexcept { PQclear(rows); }
  void operator()(char* memory) const noexcept { PQfreemem(memory); }
};
using connection = std::unique_ptr<PGconn, release>;
using result = std::unique_ptr<PGresult, release>;

[[noreturn]] inline void fail(const PGconn* db) { throw std::runtime_error{PQerrorMessage(db)}; }

inline connection connect(const std::string& conninfo) {
  connection db{PQconnectdb(conninfo.c_str())};
  if (PQstatus(db.get()) != CONNECTION_OK) fail(db.get());
  return db;
}

/// Takes over `answer`, and throws unless it has the `wanted` status.
inline result expect(ExecStatusType wanted, PGconn* db, PGresult* answer) {
  result owned{answer};
  if (PQresultStatus(answer) != wanted) fail(db);
  return owned;
}

/// Hands `on_part` each partial result of the query that has been sent.
void for_each_part(PGconn* db, ExecStatusType part_status, auto on_part) {
  while (const result part{PQgetResult(db)}) {
    const ExecStatusType status = PQresultStatus(part.get());
    if (status == part_status) {
      on_part(part.get());
    } else if (status != PGRES_TUPLES_OK) {
      fail(db);
    }
  }
}

void for_each_single_row(PGconn* db, const std::string& sql, auto on_row) {
  if (PQsendQuery(db, sql.c_str()) == 0 || PQsetSingleRowMode(db) == 0) fail(db);
  for_each_part(db, PGRES_SINGLE_TUPLE, on_row);
}

#ifdef LIBPQ_HAS_CHUNK_MODE
constexpr int rows_per_chunk = 256;

void for_each_chunk(PGconn* db, const std::string& sql, auto on_chunk) {
  if (PQsendQuery(db, sql.c_str()) == 0 || PQsetChunkedRowsMode(db, rows_per_chunk) == 0) fail(db);
  for_each_part(db, PGRES_TUPLES_CHUNK, on_chunk);
}
#endif

/// Feeds every field to `sink`, in the fewest calls: only an empty field can be NULL.
void visit_fields(const PGresult* rows, auto& sink) {
  const int row_count = PQntuples(rows);
  const int column_count = PQnfields(rows);
  for (int row = 0; row < row_count; ++row) {
    for (int column = 0; column < column_count; ++column) {
      const auto length = static_cast<std::size_t>(PQgetlength(rows, row, column));
      if (length == 0 && PQgetisnull(rows, row, column) != 0) {
        sink.add_null();
      } else {
        sink.add_field(std::string_view{PQgetvalue(rows, row, column), length});
      }
    }
    sink.end_row();
  }
}

}  // namespace bench::libpq
