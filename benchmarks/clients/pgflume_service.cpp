// A service's calls: pooled look-ups, pipelines, cursors and huge fields.

#include <algorithm>

#include <pgflume/pgflume.hpp>

#include "service_work.hpp"
#include "touch.hpp"

namespace {

using bench::touch;

constexpr std::size_t cache_size = 16;

void look_up(pgflume::connection& db, const std::string& sql, std::int64_t key, auto& digest) {
  const pgflume::row found = db.fetch_one({sql, key});
  touch(found.view(), digest);
}

void look_up_by_leases(const bench::job& work) {
  using enum pgflume::lease_reset;
  pgflume::blocking_pool pool{work.conninfo,
                              {.max_size = bench::pool_size,
                               .connection = {.statement_cache_size = cache_size},
                               .reset = work.mode == "lease" ? never : always}};
  bench::report_look_ups(work, [&](std::int64_t key, auto& digest) {
    const pgflume::leased_connection db = pool.acquire();
    look_up(*db, work.sql, key, digest);
  });
}

void look_up_alone(const bench::job& work) {
  pgflume::connection db{work.conninfo, {.statement_cache_size = cache_size}};
  std::uint64_t count = 0;
  bench::report_digest(
      work, [&](auto& digest) { look_up(db, work.sql, bench::key_number(count++), digest); });
}

void run_pipeline(pgflume::connection& db, const std::vector<std::string>& sql, auto& digest) {
  std::vector<pgflume::query> statements;
  statements.reserve(sql.size());
  for (const std::string& each : sql) {
    statements.emplace_back(each, bench::key_number(statements.size()));
  }
  for (const pgflume::result& rows : db.pipeline(std::move(statements))) {
    for (const pgflume::row_view row : rows) touch(row, digest);
  }
}

void read_cursor(pgflume::connection& db, const std::string& sql, auto& digest) {
  pgflume::transaction work{db};
  for (const pgflume::row_view row : db.cursor(sql)) touch(row, digest);
  work.commit();
}

void read_stream(pgflume::connection& db, const std::string& sql, auto& digest) {
  for (const pgflume::row_view row : db.stream(sql)) touch(row, digest);
}

constexpr char filler = 'x';

struct counting_sink final : pgflume::byte_sink {
  void write(std::string_view bytes) override {
    count += static_cast<std::uint64_t>(std::ranges::count(bytes, filler));
  }
  std::uint64_t count = 0;
};

struct filling_source final : pgflume::byte_source {
  explicit filling_source(std::uint64_t size) : left(size) {}
  std::size_t read(std::span<char> room) override {
    const std::size_t size = std::min<std::uint64_t>(room.size(), left);
    std::fill_n(room.data(), size, filler);
    left -= size;
    return size;
  }
  std::uint64_t left;
};

// The field has `work.repeat` bytes. Both ways count those that arrived unchanged.
void move_field(const bench::job& work) {
  pgflume::connection db{work.conninfo};
  const std::string made = "convert_to(repeat('x', $1::int), 'UTF8')";
  counting_sink arrived;
  if (work.mode == "field-out") {
    db.fetch_into({"select " + made, work.repeat}, arrived);
  } else {
    filling_source source{work.repeat};
    arrived.count = db.fetch_value<std::uint64_t>(
        {"select case when $2 = " + made + " then length($2) else 0 end", work.repeat,
         pgflume::streamed_value::bytes(source, work.repeat)});
  }
  if (arrived.count != work.repeat) throw std::runtime_error{"the field has changed"};
  std::cout << R"({"rows": 1})" << '\n';
}

void run(const bench::job& work) {
  if (work.mode.starts_with("lease")) return look_up_by_leases(work);
  if (work.mode == "look-up") return look_up_alone(work);
  if (work.mode.starts_with("field")) return move_field(work);
  pgflume::connection db{work.conninfo};
  const std::vector<std::string> statements = bench::different_statements(work);
  bench::report_digest(work, [&](auto& digest) {
    if (work.mode.starts_with("pipeline")) return run_pipeline(db, statements, digest);
    if (work.mode == "cursor") return read_cursor(db, work.sql, digest);
    if (work.mode == "stream") return read_stream(db, work.sql, digest);
    bench::reject_mode(work);
  });
}

}  // namespace

int main(int argc, char** argv) { return bench::client_main(argc, argv, run); }
