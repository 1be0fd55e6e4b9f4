// Pooled look-ups and pipelines with libpq.

#include <condition_variable>
#include <mutex>

#include "libpq.hpp"
#include "service_work.hpp"

namespace {

namespace libpq = bench::libpq;

constexpr Oid bigint = 20;

// It neither checks nor resets a connection between leases.
class minimal_pool {
 public:
  explicit minimal_pool(const bench::job& work) {
    while (idle_.size() < bench::pool_size) {
      PGconn* db = idle_.emplace_back(libpq::connect(work.conninfo)).get();
      libpq::expect(PGRES_COMMAND_OK, db, PQprepare(db, "by_key", work.sql.c_str(), 1, &bigint));
    }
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

void look_up(const bench::job& work) {
  minimal_pool pool{work};
  bench::report_look_ups(work, [&](std::uint64_t first, std::uint64_t end, auto& digest) {
    libpq::connection db = pool.take();
    for (std::uint64_t at = first; at < end; ++at) {
      const std::string key = std::to_string(bench::key_number(at));
      const char* value = key.c_str();
      const libpq::result row =
          libpq::expect(PGRES_TUPLES_OK, db.get(),
                        PQexecPrepared(db.get(), "by_key", 1, &value, nullptr, nullptr, 0));
      libpq::visit_fields(row.get(), digest);
    }
    pool.give_back(std::move(db));
  });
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
  if (work.mode.starts_with("look-up")) return look_up(work);
  if (work.mode != "pipeline") bench::reject_mode(work);
  const libpq::connection db = libpq::connect(work.conninfo);
  if (PQenterPipelineMode(db.get()) == 0) libpq::fail(db.get());
  const std::vector<std::string> statements = bench::different_statements(work);
  bench::report_digest(work, [&](auto& digest) { run_pipeline(db.get(), statements, digest); });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
