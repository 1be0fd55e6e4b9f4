// Memory, descriptors and threads stay flat. For the long run: faults_tests "[soak]"
#include <malloc.h>

#include <algorithm>
#include <array>
#include <iostream>

#include "faults/drivers.hpp"
#include "faults/fixture.hpp"
#include "faults/memory.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/eventually.hpp"
#include "support/server.hpp"

namespace pgflume::test {
namespace {

struct footprint {
  std::size_t descriptors = open_descriptors();
  std::size_t resident = own_status("VmRSS") << 10;
  std::size_t by_new = memory::bytes_in_use();
  /// With libpq's and OpenSSL's. Under AddressSanitizer it is 0, and that looks for leaks itself.
  std::size_t by_malloc = ::mallinfo2().uordblks;
};

// Says whether the answer was right.
bool ask(driver& db, std::size_t number) {
  const std::string text = std::to_string(number);
  if (number % 997 == 0) {  // Leaves early, which takes a cancel request and its thread.
    const auto leave = [](row_view) { throw std::range_error{"enough"}; };
    thrown_by<std::range_error>([&] { db.read(mode::stream, endless_query, leave); });
    return true;
  }
  if (number % 101 == 0) return db.load("pg_temp.soaked", {3}).rows == 3;
  if (number % 53 == 0) return db.lines(db.prepare("select $1")(text)) == text + '\n';
  if (number % 47 == 0) {
    const auto failing = [&] { db.transact([&] { db.lines("select 1 / 0"); }); };
    return thrown_by<server_error>(failing).sqlstate() == "22012";
  }
  return db.lines({"select $1", text}, static_cast<mode>(number % 3)) == text + '\n';
}

/// Two connections get all the queries, so that what one of them hoards shows too.
class soak {
 public:
  soak() {
    for (auto& db : lasting_) {
      db->lines("create temp table soaked (id int8, name text) on commit delete rows");
    }
  }

  footprint run(std::size_t queries, std::size_t connections) {
    std::size_t wrong = 0;
    for (std::size_t number = 0; number < queries; ++number) {
      wrong += ask(*lasting_.at(number % 2), number / 2) ? 0 : 1;
    }
    for (std::size_t number = 0; number < connections; ++number) {
      const std::string conninfo = shared_server().conninfo(static_cast<route>(number % 3));
      const auto db = make_driver(static_cast<api>(number % 2), conninfo);
      wrong += db->lines("select 1") == "1\n" ? 0 : 1;
    }
    CHECK(wrong == 0);
    CHECK(eventually([&] { return own_status("Threads") <= threads_; }));
    return {};
  }

 private:
  std::size_t threads_ = own_status("Threads");
  std::array<std::unique_ptr<driver>, 2> lasting_{
      make_driver(api::blocking, shared_server().conninfo()),
      make_driver(api::asio, shared_server().conninfo())};
};

void check_flat(const footprint& before, const footprint& after, std::size_t malloc_slack) {
  CHECK(after.descriptors <= before.descriptors);
  CHECK(after.by_new <= before.by_new + 1024);
  CHECK(after.by_malloc <= before.by_malloc + malloc_slack);
}

TEST_CASE("thousands of queries and a hundred connections leave nothing behind", "[short-soak]") {
  soak tub;
  const footprint warm = tub.run(2000, 12);
  check_flat(warm, tub.run(6000, 100), std::size_t{256} << 10);
}

TEST_CASE("a million queries and ten thousand connections leave nothing behind", "[.][soak]") {
  soak tub;
  const footprint warm = tub.run(10'000, 100);
  for (int tenth = 0; tenth <= 10; ++tenth) {
    const footprint now = tenth == 0 ? warm : tub.run(100'000, 1000);
    std::cout << 10 * tenth << "%: " << now.descriptors << " descriptors, " << now.resident
              << " bytes resident, " << now.by_malloc << " by malloc, " << now.by_new << " by new"
              << std::endl;  // NOLINT(performance-avoid-endl)
    check_flat(warm, now, std::size_t{256} << 10);
    CHECK(now.resident <= warm.resident + (std::size_t{2} << 20));
  }
}

}  // namespace
}  // namespace pgflume::test
