// Pooled look-ups and pipelines with libpq.

#include <condition_variable>
#include <mutex>

#include "libpq.hpp"
#include "service_work.hpp"

namespace {

namespace libpq = bench::libpq;

constexpr Oid bigint = 20;

// This does all that DISCARD ALL does, except that it keeps the prepared statement.
constexpr const char* keeping_reset =
    "close all; set session authorization default; reset all; unlisten *;"
    "select pg_advisory_unlock_all(); discard plans; discard temp; discard sequences";

libpq::connection connect_prepared(const bench::job& work) {
  libpq::connection db = libpq::connect(work.conninfo);
  libpq::expect(PGRES_COMMAND_OK, db.get(),
                PQprepare(db.get(), "by_key", work.sql.c_str(), 1, &bigint));
  return db;
}

// Without `sql`, it runs the prepared statement.
void look_up(PGconn* db, const char* sql, std::int64_t key, auto& digest) {
  const std::string text = std::to_string(key);
  const char* value = text.c_str();
  PGresult* answer = sql != nullptr ? PQexecParams(db, sql, 1, &bigint, &value, nullptr, nullptr, 0)
                                    : PQexecPrepared(db, "by_key", 1, &value, nullptr, nullptr, 0);
  libpq::visit_fields(libpq::expect(PGRES_TUPLES_OK, db, answer).get(), digest);
}

// It checks no connection, and its callers wait in no order.
class minimal_pool {
 public:
  explicit minimal_pool(const bench::job& work) {
    while (idle_.size() < bench::pool_size) idle_.push_back(connect_prepared(work));
  }

  libpq::connection take() {
    std::unique_lock lock{mutex_};
    returned_.wait(lock, [&] { return !idle_.empty(); });
    libpq::connection db = std::move(idle_.back());
    idle_.pop_back();
    return db;
  }

  void give_back(libpq::connection db) {
    {
      const std::lock_guard lock{mutex_};
      idle_.push_back(std::move(db));
    }
    returned_.notify_one();
  }

 private:
  std::mutex mutex_;
  std::condition_variable returned_;
  std::vector<libpq::connection> idle_;
};

void look_up_by_leases(const bench::job& work) {
  minimal_pool pool{work};
  const bool discards = work.mode == "lease-discard";
  const char* reset = discards                     ? "discard all"
                      : work.mode == "lease-reset" ? keeping_reset
                                                   : nullptr;
  bench::report_look_ups(work, [&](std::int64_t key, auto& digest) {
    libpq::connection db = pool.take();
    if (reset != nullptr) libpq::expect(PGRES_COMMAND_OK, db.get(), PQexec(db.get(), reset));
    look_up(db.get(), discards ? work.sql.c_str() : nullptr, key, digest);
    pool.give_back(std::move(db));
  });
}

void look_up_alone(const bench::job& work) {
  const libpq::connection db = connect_prepared(work);
  std::uint64_t count = 0;
  bench::report_digest(
      work, [&](auto& digest) { look_up(db.get(), nullptr, bench::key_number(count++), digest); });
}

void run_pipeline(PGconn* db, const std::vector<std::string>& sql, auto& digest) {
  for (std::size_t at = 0; at < sql.size(); ++at) {
    const std::string key = std::to_string(bench::key_number(at));
    const char* value = key.c_str();
    if (PQsendQueryParams(db, sql[at].c_str(), 1, &bigint, &value, nullptr, nullptr, 0) == 0) {
      libpq::fail(db);
    }
  }
  if (PQpipelineSync(db) == 0) libpq::fail(db);
  for (std::size_t at = 0; at < sql.size(); ++at) {
    libpq::for_each_part(db, PGRES_TUPLES_OK,
                         [&](const PGresult* rows) { libpq::visit_fields(rows, digest); });
  }
  libpq::expect(PGRES_PIPELINE_SYNC, db, PQgetResult(db));
}

void run(const bench::job& work) {
  if (work.mode.starts_with("lease")) return look_up_by_leases(work);
  if (work.mode == "look-up") return look_up_alone(work);
  if (!work.mode.starts_with("pipeline")) bench::reject_mode(work);
  const libpq::connection db = libpq::connect(work.conninfo);
  if (PQenterPipelineMode(db.get()) == 0) libpq::fail(db.get());
  const std::vector<std::string> statements = bench::different_statements(work);
  bench::report_digest(work, [&](auto& digest) { run_pipeline(db.get(), statements, digest); });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
