// Reading a table as C++ rows, on several threads.
#include <array>
#include <chrono>
#include <map>
#include <thread>

#include <pgflume/copy_writer.hpp>
#include <pgflume/scan.hpp>
#include <pgflume/structs.hpp>

#include "integration/export/parallel.hpp"

namespace pgflume::test {
namespace {

enum class scanned_parity { even, odd };

struct scanned_item {
  scanned_parity parity;
  int id;
};

}  // namespace
}  // namespace pgflume::test

template <>
struct pgflume::enum_labels<pgflume::test::scanned_parity> {
  static constexpr std::array labels{std::pair{test::scanned_parity::even, "even"},
                                     std::pair{test::scanned_parity::odd, "odd"}};
};

template <>
struct pgflume::column_names<pgflume::test::scanned_item> {
  static constexpr std::array names{"parity", "id"};
};

namespace pgflume::test {
namespace {

class scan_fixture : public parallel_fixture {
 public:
  using ids = std::vector<int>;
  /// Adds the ids that one thread reads.
  using id_reader = std::function<void(table_scan&, ids&)>;

  static void read_ids(table_scan& rows, ids& found) {
    rows.for_each([&](row_view row) { found.push_back(row["id"].as<int>()); });
  }

  /// The ids that all threads have read, in order.
  ids scan(const table_selection& table, const id_reader& read = read_ids,
           const std::string& extra = {}) {
    std::vector<ids> by_thread(scanning.jobs);
    calls = 0;
    stats = scan_table(connect(extra), table, scanning, [&](table_scan& rows) {
      ++calls;
      read(rows, by_thread.at(rows.thread_number()));
    });
    ids all;
    for (const ids& each : by_thread) all.insert(all.end(), each.begin(), each.end());
    std::ranges::sort(all);
    return all;
  }

  /// Runs `disturb` on thread 0 once all three threads have a piece, and before any reads.
  id_reader after(const std::function<void()>& disturb, const id_reader& read = read_ids) {
    is_disturbed = false;
    return [this, disturb, read](table_scan& rows, ids& found) {
      if (rows.thread_number() == 0) {
        if (!eventually([&] { return calls == 3; })) throw std::logic_error{"a thread is missing"};
        disturb();
        is_disturbed = true;
      }
      eventually([&] { return is_disturbed.load(); });
      read(rows, found);
    };
  }

  ids plain(const std::string& rows) {
    return admin.fetch<int>("select id from " + rows + " order by id");
  }

  void leave_three_rows() {
    admin.execute_script("truncate item; insert into item select generate_series(1, 3)");
  }

  /// A condition under which whoever reads the first piece sleeps until it is cancelled. The
  /// function is called immutable, so that the table is still split.
  std::string stuck() {
    admin.execute(
        "create function nap(int) returns bool immutable language plpgsql as "
        "'begin perform pg_sleep(3600); return true; end'");
    return "case id when 1 then nap(id) else true end";
  }

  const table_selection item_ids{"item", {"id"}};
  scan_options scanning{.jobs = 3, .monitor = &monitor};
  std::atomic<int> calls = 0;
  std::atomic<bool> is_disturbed = false;
};

TEST_CASE_METHOD(scan_fixture, "Each way to scan gives each row once", "[scan]") {
  const std::map<std::string, id_reader> ways{
      {"a typed callback",
       [](table_scan& rows, ids& found) {
         const summary ending = rows.for_each([&](int id) { found.push_back(id); });
         if (ending.rows != found.size()) throw std::logic_error{"the summary miscounts"};
       }},
      {"a callback of views", read_ids},
      {"a typed stream",
       [](table_scan& rows, ids& found) {
         for (const int id : rows.stream<int>()) found.push_back(id);
       }},
      {"owned rows, which outlast their pieces",
       [](table_scan& rows, ids& found) {
         std::vector<row> kept;
         for (row each : rows.rows()) kept.push_back(std::move(each));
         for (const row& each : kept) found.push_back(each["id"].as<int>());
       }},
      {"batches", [](table_scan& rows, ids& found) {
         scan_batch_range batches = rows.batches();
         const column& first = batches.columns()[0];
         for (const batch_view batch : batches) {
           for (const row_view each : batch) {
             if (each.index() != found.size()) throw std::logic_error{"a row is misnumbered"};
             found.push_back(each[first.name()].as<int>());
           }
         }
       }}};
  admin.execute_script(
      "create table few as select generate_series(1, 3) as id; create table bare (id int)");
  for (const char* table : {"item", "few", "bare"}) {
    const ids expected = plain(table);
    for (const auto& [way, read] : ways) {
      for (const std::uint32_t jobs : {1U, 3U}) {
        CAPTURE(table, way, jobs);
        scanning.jobs = jobs;
        CHECK(scan({table, {"id"}}, read) == expected);
        CHECK(stats.rows == expected.size());
        if (jobs == 1 || expected.size() < item_rows) CHECK(calls == 1);
      }
    }
  }
}

TEST_CASE_METHOD(scan_fixture, "A scan reads structs by name, and the user's types", "[scan]") {
  admin.execute_script(
      "create type parity as enum ('even', 'odd'); create type pair as (a int, b text);"
      "create table marked as select id, (id, name)::pair as pair, "
      "(enum_range(null::parity))[id % 2 + 1] as parity from item");
  const ids odd = plain("marked where parity = 'odd'");
  const id_reader by_name = [](table_scan& rows, ids& found) {
    rows.for_each([&](const scanned_item& each) {
      if (each.parity == scanned_parity::odd) found.push_back(each.id);
    });
  };
  CHECK(scan({"marked"}, after([] {}, by_name)) == odd);
  const id_reader composites = [](table_scan& rows, ids& found) {
    rows.for_each([&](const std::tuple<int, std::string>& pair, scanned_parity parity) {
      if (parity == scanned_parity::odd) found.push_back(std::get<0>(pair));
    });
  };
  CHECK(scan({"marked", {"pair", "parity"}}, after([] {}, composites)) == odd);
}

TEST_CASE_METHOD(scan_fixture, "A scan's text is that of a plain connection", "[scan]") {
  admin.execute_script(
      "create role scan_german superuser login; alter role scan_german set DateStyle = German;"
      "alter role scan_german set statement_timeout = '1h'");
  const std::string role = "user=scan_german";
  const auto first =
      connection{conninfo + ' ' + role}.fetch_value<std::string>("select min(at) from item");
  const id_reader alike = [&](table_scan& rows, ids& found) {
    rows.for_each([&](row_view row) {
      if (row["at"].bytes() == first) found.push_back(row["id"].as<int>());
    });
  };
  CHECK(scan({"item"}, alike, role) == ids{1});
  // A job that waits for its callback must not run into a role's time limit.
  const table_selection unlimited{"item", {}, "current_setting('statement_timeout') = '0'"};
  CHECK(scan(unlimited, after([] {}), role) == plain("item"));
  admin.execute("drop role scan_german");
}

TEST_CASE_METHOD(scan_fixture, "A scan takes all that an export selects", "[scan]") {
  admin.execute_script(
      "create table child () inherits (item); insert into child values (-1);"
      "create view seen as table item;"
      "create table parted (id int) partition by hash (id);"
      "create table even partition of parted for values with (modulus 2, remainder 0);"
      "create table odd partition of parted for values with (modulus 2, remainder 1);"
      "insert into parted select id from item");
  CHECK(scan({"item"}) == plain("item"));
  CHECK(scan({.name = "item", .without_children = true}) == plain("only item"));
  CHECK(scan({"parted"}) == plain("item"));
  CHECK(scan({"item", {}, "id % $1 = $2", {"7", "3"}}) == plain("item where id % 7 = 3"));
  CHECK(scan({.name = "seen", .split_by = "id"}, after([] {})) == plain("item"));
  CHECK(scan({.name = "late",
              .parameters = {"9"},
              .split_by = "id",
              .sql = "select id from item where id > $1"},
             after([] {})) == plain("item where id > 9"));
  CHECK(warnings == "");
  CHECK(scan({"seen"}) == plain("item"));
  CHECK(calls == 1);
  CHECK(warned("it is a view"));
}

TEST_CASE_METHOD(scan_fixture, "A scan is filtered by row security only if asked", "[scan]") {
  admin.execute_script(
      "create role scan_reader; grant usage on schema parallel to scan_reader;"
      "grant select on item to scan_reader; alter table item enable row level security;"
      "create policy even on item using (id % 2 = 0)");
  scanning.on_begin = [](connection& db) { db.execute("set local role scan_reader"); };
  CHECK(mentions(thrown_by<usage_error>([&] { scan(item_ids); }), "enable_row_security"));
  CHECK(calls == 0);
  scanning.enable_row_security = true;
  CHECK(scan(item_ids, after([] {})) == plain("item where id % 2 = 0"));
  admin.execute_script("drop owned by scan_reader; drop role scan_reader");
}

TEST_CASE_METHOD(scan_fixture, "A scan beside a writer is as of one moment", "[scan]") {
  const ids before = plain("item");
  const auto write = [&] {
    admin.execute_script(
        "update item set id = -id where id % 3 = 0; delete from item where id < 99");
  };
  SECTION("its own") { CHECK(scan(item_ids, after(write)) == before); }
  SECTION("one that is held elsewhere, in shares") {
    connection holding{conninfo};
    const snapshot_holder holder{holding, {"item"}};
    write();
    scanning.snapshot = holder.id();
    CHECK(scan(item_ids) == before);
    ids all;
    for (const std::uint32_t number : {1U, 2U}) {
      scanning.part = {number, 2};
      const ids share = scan(item_ids);
      CHECK(share.size() < before.size());
      all.insert(all.end(), share.begin(), share.end());
    }
    std::ranges::sort(all);
    CHECK(all == before);
  }
}

TEST_CASE_METHOD(scan_fixture, "A scan feeds loads into its own table", "[scan]") {
  const id_reader load = [&](table_scan& rows, ids& /*found*/) {
    connection db{conninfo};
    auto writer = db.copy_in<int>("item", {"id"});
    rows.for_each([&](int id) { writer.write(-id); });
    writer.finish();
  };
  scan(item_ids, after([] {}, load));
  CHECK(plain("(select -id as id from item where id < 0) as added") == plain("item where id > 0"));
}

TEST_CASE_METHOD(scan_fixture, "A scan goes on without a worker that cannot connect", "[scan]") {
  const connector failing_workers = [&] {
    return connection{conninfo + (connections++ > 0 ? " dbname=absent" : "")};
  };
  ids found;
  scan_table(failing_workers, item_ids, scanning, [&](table_scan& rows) {
    eventually([&] { return dropped == 2; });
    read_ids(rows, found);
  });
  CHECK(found == plain("item"));
  CHECK(warned("absent"));
}

TEST_CASE_METHOD(scan_fixture, "Rows are never missed or repeated in silence", "[scan]") {
  if (GENERATE(true, false)) leave_three_rows();
  const auto refusal = [&](const std::function<void(table_scan&)>& read) -> std::string {
    return thrown_by<usage_error>([&] { scan_table(connect(), item_ids, scanning, read); }).what();
  };
  const std::string unread = refusal([](table_scan&) {});
  CHECK(unread.find("rows would be missing") != std::string::npos);
  CHECK(unread == refusal([](table_scan& rows) {
          for (const int id : rows.stream<int>()) {
            if (id == 3) break;
          }
        }));
  CHECK(unread == refusal([](table_scan& rows) { rows.stream<int>().close(); }));
  CHECK(unread == refusal([](table_scan& rows) {
          try {
            rows.for_each([](row_view) { throw std::range_error{"swallowed"}; });
          } catch (const std::range_error&) {
          }
        }));
  CHECK(refusal([](table_scan& rows) {
          ids found;
          read_ids(rows, found);
          try {
            read_ids(rows, found);
          } catch (const usage_error&) {
          }
        }).find("only once") != std::string::npos);
  CHECK(refusal({}).find("empty") != std::string::npos);
}

TEST_CASE_METHOD(scan_fixture, "A scan throws its first error, with its own type", "[scan]") {
  if (GENERATE(true, false)) leave_three_rows();
  const id_reader typed = [](table_scan& rows, ids&) { rows.for_each([](int) {}); };
  CHECK_THROWS_AS(scan({"item", {"name"}}, typed), type_error);
  CHECK_THROWS_AS(scan({"absent"}, typed), server_error);
  const id_reader wrapping = [](table_scan& rows, ids&) {
    try {
      rows.for_each([](int id) {
        if (id == 2) throw std::range_error{"two"};
      });
    } catch (const std::range_error&) {
      throw scanned_item{};
    }
  };
  CHECK_THROWS_AS(scan(item_ids, wrapping), scanned_item);
  const id_reader swallowing = [](table_scan& rows, ids& found) {
    try {
      read_ids(rows, found);
    } catch (const error&) {
    }
  };
  const table_selection dividing{"item", {}, "1 / (id - 2) < 5"};
  CHECK(thrown_by<server_error>([&] { scan(dividing, swallowing); }).sqlstate() == "22012");
}

TEST_CASE_METHOD(scan_fixture, "What a failing callback's cleanup causes does not hide it",
                 "[scan]") {
  std::atomic<bool> is_broken = false;
  const id_reader read = [&](table_scan& rows, ids&) {
    if (rows.thread_number() != 0) {
      eventually([&] { return is_broken.load(); });
      throw std::logic_error{"a consequence"};
    }
    const std::shared_ptr<void> breaks_others{
        nullptr, [&](void*) {
          is_broken = true;
          std::this_thread::sleep_for(std::chrono::milliseconds{50});
        }};
    rows.for_each([](int) { throw std::range_error{"the cause"}; });
  };
  CHECK_THROWS_AS(scan(item_ids, after([] {}, read)), std::range_error);
}

TEST_CASE_METHOD(scan_fixture, "One thread's end stops a thread that waits for the server",
                 "[scan]") {
  const table_selection slow{"item", {"id"}, stuck()};
  std::atomic<bool> is_first = true;
  // Only a thread that is not stuck gets a row.
  const auto at_first_row = [&](const std::function<void()>& act) -> id_reader {
    return [&, act](table_scan& rows, ids&) {
      rows.for_each([&](int) {
        if (!is_first.exchange(false)) return;
        await("select exists (select from pg_stat_activity where wait_event = 'PgSleep')");
        act();
      });
    };
  };
  SECTION("an exception") {
    CHECK_THROWS_AS(scan(slow, at_first_row([] { throw std::range_error{"full"}; })),
                    std::range_error);
  }
  SECTION("a cancel") {
    CHECK_THROWS_AS(scan(slow, at_first_row([&] { monitor.cancel(); })), cancelled_error);
    CHECK(monitor.stats().rows > 0);
  }
  SECTION("the timeout") {
    scanning.timeout = std::chrono::milliseconds{200};
    CHECK_THROWS_AS(scan(slow), timeout_error);
  }
  await("select not exists (select from pg_stat_activity where wait_event = 'PgSleep')");
}

TEST_CASE_METHOD(scan_fixture, "A backend that is killed midway fails the scan", "[scan]") {
  const std::string victim = GENERATE("worker", "leader");
  std::atomic<int> reading = 0;
  const id_reader read = [&](table_scan& rows, ids& found) {
    for (const int id : rows.stream<int>()) {
      if (found.empty() && ++reading == 3) {
        kill(victim);
        is_disturbed = true;
      }
      found.push_back(id);
      eventually([&] { return is_disturbed.load(); });
    }
  };
  CHECK_THROWS_AS(scan(item_ids, read), connection_error);
  CHECK(scan(item_ids) == plain("item"));  // The monitor was not cancelled.
}

}  // namespace
}  // namespace pgflume::test
