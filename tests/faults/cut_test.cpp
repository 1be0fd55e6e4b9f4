// The connection is cut under each driver, in each direction.
#include <functional>
#include <memory>

#include "faults/drivers.hpp"
#include "faults/fixture.hpp"
#include "support/catch.hpp"
#include "support/eventually.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

/// Is given the number of the attempt, and calls `arm` where the bytes start to count.
using exchange =
    std::function<void(driver&, std::size_t attempt, const std::function<void()>& arm)>;

struct cut_fixture : fault_fixture {
  /// Runs it whole, and then once for each cut.
  void cut(const exchange& run, std::size_t budget, const std::function<void(bool)>& check_table) {
    const api kind = GENERATE(api::blocking, api::asio);
    const route way = GENERATE(route::tcp, route::tls);
    const sender from = GENERATE(sender::server, sender::client);
    const std::size_t descriptors = open_descriptors();
    auto link = std::make_unique<proxy>(shared_server());
    auto db = make_driver(kind, link->conninfo(way));
    std::size_t start = 0;
    run(*db, 0, [&] { start = link->passed(from); });
    const std::size_t total = link->passed(from) - start;
    take_loaded();
    REQUIRE(total > 10);

    // Over TLS, a long exchange's size depends on how it was split into records.
    for (const std::size_t point : fault_points(total > 10'000 ? total / 50 * 49 : total, budget)) {
      CAPTURE(kind, way, from, point, total);
      db.reset();
      // On another port than the last one, so that no late cancel request takes the cut.
      link = std::make_unique<proxy>(shared_server());
      db = make_driver(kind, link->conninfo(way));
      REQUIRE_THROWS_AS(run(*db, point, [&] { link->cut_after(point, from); }), connection_error);
      REQUIRE(db->state() == connection_state::closed);
      check_table(from == sender::client);
    }
    db.reset();
    link.reset();
    CHECK(eventually([&] { return open_descriptors() <= descriptors; }));
  }

  void cut_reading(const std::string& sql, std::size_t budget) {
    const std::string whole = shared_server().copy_out(sql);
    std::string seen;
    const auto run = [&](driver& db, std::size_t attempt, const std::function<void()>& arm) {
      seen.clear();
      arm();
      db.read(static_cast<mode>(attempt % 3), sql,
              [&](row_view row) { seen.append(row[0].bytes()) += '\n'; });
    };
    cut(run, budget, [&](bool) { REQUIRE(whole.starts_with(seen)); });
  }

  // Only the server's answer to the last message can be lost after the rows are in.
  void cut_loading(const exchange& run, std::int64_t rows, std::size_t budget) {
    cut(run, budget, [&](bool was_not_all_sent) {
      const std::int64_t loaded = take_loaded();
      REQUIRE((loaded == 0 || (loaded == rows && !was_not_all_sent)));
    });
  }
};

exchange load_once_open(std::int64_t rows) {
  return [rows](driver& db, std::size_t, const std::function<void()>& arm) {
    bool is_armed = false;
    db.load("loaded", {rows, {}, [&] {
                         if (!std::exchange(is_armed, true)) arm();
                       }});
  };
}

TEST_CASE_METHOD(cut_fixture, "a short result is cut at every byte", "[cut]") {
  cut_reading("select 7 as a", SIZE_MAX);
}

TEST_CASE_METHOD(cut_fixture, "a long result is cut at random", "[cut]") {
  cut_reading("select repeat(i::text, i % 900) from generate_series(1, 1500) i", 8);
}

TEST_CASE_METHOD(cut_fixture, "a short load is cut at every byte", "[cut]") {
  cut_loading(load_once_open(1), 1, SIZE_MAX);
}

TEST_CASE_METHOD(cut_fixture, "a long load is cut at random, from its lookup on", "[cut]") {
  const auto run = [](driver& db, std::size_t, const std::function<void()>& arm) {
    arm();
    db.load("loaded", {8000});
  };
  cut_loading(run, 8000, 8);
}

}  // namespace
}  // namespace pgflume::test
