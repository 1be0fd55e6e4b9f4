// Reads a result in each of libpq's modes.

#include <cstring>

#include "client.hpp"
#include "libpq.hpp"

namespace {

namespace libpq = bench::libpq;

void read_full_result(PGconn* db, PGresult* answer, auto& digest) {
  libpq::visit_fields(libpq::expect(PGRES_TUPLES_OK, db, answer).get(), digest);
}

void read_single_rows(PGconn* db, const std::string& sql, auto& digest) {
  libpq::for_each_single_row(db, sql,
                             [&](const PGresult* row) { libpq::visit_fields(row, digest); });
}

#ifdef LIBPQ_HAS_CHUNK_MODE
void read_chunks(PGconn* db, const std::string& sql, auto& digest) {
  libpq::for_each_chunk(db, sql,
                        [&](const PGresult* chunk) { libpq::visit_fields(chunk, digest); });
}
#endif

char unescaped(char letter) {
  constexpr std::string_view letters = "bfnrtv";
  const std::size_t at = letters.find(letter);
  return at == std::string_view::npos ? letter : "\b\f\n\r\t\v"[at];
}

std::string_view unescape_in_place(char* begin, const char* end) {
  char* out = begin;
  for (const char* in = begin; in != end; ++in) *out++ = *in == '\\' ? unescaped(*++in) : *in;
  return {begin, out};
}

char* find(char* begin, char* end, char wanted) {
  void* found = std::memchr(begin, wanted, static_cast<std::size_t>(end - begin));
  return found != nullptr ? static_cast<char*>(found) : end;
}

// `end` is the line's newline. Fields before the next backslash need no second look.
void split_copy_line(char* field, char* end, auto& digest) {
  char* backslash = find(field, end, '\\');
  while (field <= end) {
    char* field_end = find(field, end, '\t');
    if (backslash >= field_end) {
      digest.add_field({field, field_end});
    } else {
      if (std::string_view{field, field_end} == "\\N") {
        digest.add_null();
      } else {
        digest.add_field(unescape_in_place(field, field_end));
      }
      backslash = find(field_end, end, '\\');
    }
    field = field_end + 1;
  }
  digest.end_row();
}

void read_copy(PGconn* db, const std::string& sql, auto& digest) {
  libpq::expect(PGRES_COPY_OUT, db, PQexec(db, ("copy (" + sql + ") to stdout").c_str()));
  char* line = nullptr;
  int length = 0;
  while ((length = PQgetCopyData(db, &line, /*async=*/0)) > 0) {
    const std::unique_ptr<char, libpq::release> owned{line};
    split_copy_line(line, line + length - 1, digest);
  }
  libpq::expect(PGRES_COMMAND_OK, db, PQgetResult(db));
}

void run(const bench::job& work) {
  const libpq::connection owned = libpq::connect(work.conninfo);
  PGconn* db = owned.get();
  const char* sql = work.sql.c_str();

  bench::report_digest(work, [&](auto& digest) {
    if (work.mode == "exec") return read_full_result(db, PQexec(db, sql), digest);
    if (work.mode == "params") {
      PGresult* answer = PQexecParams(db, sql, 0, nullptr, nullptr, nullptr, nullptr, 0);
      return read_full_result(db, answer, digest);
    }
    if (work.mode == "single") return read_single_rows(db, work.sql, digest);
#ifdef LIBPQ_HAS_CHUNK_MODE
    if (work.mode == "chunked") return read_chunks(db, work.sql, digest);
#endif
    if (work.mode == "copy") return read_copy(db, work.sql, digest);
    bench::reject_mode(work);
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
