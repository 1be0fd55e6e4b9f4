#include <cstdint>
#include <string_view>

#include "asio/operations.hpp"
#include "support/catch.hpp"

namespace pgflume::test {
namespace {

using writer = async_copy_writer<std::int64_t, std::string_view>;

struct load_fixture : client {
  load_fixture() {
    observer().execute_script(
        "drop table if exists loaded; create table loaded (id int8 primary key, name text)");
  }

  pending<writer> open() {
    return started<writer>(
        [&](auto done) { db.async_copy_in<std::int64_t, std::string_view>("loaded", {}, done); });
  }
  static pending<> flush(writer& load) {
    return started([&](auto done) { load.async_flush(done); });
  }
  static pending<summary> finish(writer& load) {
    return started<summary>([&](auto done) { load.async_finish(done); });
  }
  void fill(writer& load, std::int64_t rows) {
    for (std::int64_t id = 0; id < rows; ++id) {
      load.write(id, "bolt");
      if (load.is_full()) await(io, flush(load));
    }
  }
  std::string count() { return text("select count(*) from loaded"); }
};

TEST_CASE_METHOD(load_fixture, "an async load is all or nothing", "[asio][copy_in]") {
  writer load = await(io, open());
  SECTION("finished") {
    fill(load, 30000);
    CHECK_THROWS_AS(count(), usage_error);
    CHECK(await(io, finish(load)).rows == 30000);
    CHECK(count() == "30000");
  }
  SECTION("dropped") {
    fill(load, 30000);
    load = {};
    CHECK(count() == "0");
  }
  SECTION("refused") {
    load.write(0, "twin");
    CHECK_THROWS_AS(fill(load, 1'000'000'000), server_error);
    CHECK(count() == "0");
  }
}

TEST_CASE_METHOD(load_fixture, "an async load takes row views", "[asio][copy_in]") {
  const result source = observer().fetch("select 7::int8 as id, 'a\tb' as name");
  auto load = await(io, started<async_copy_writer<>>([&](auto done) {
                      db.async_copy_in("loaded", source.columns(), done);
                    }));
  load.write(source[0]);
  await(io, started<summary>([&](auto done) { load.async_finish(done); }));
  CHECK(text("select id || name from loaded") == "7a\tb");
}

TEST_CASE_METHOD(load_fixture, "an async load can be cancelled at each suspension",
                 "[asio][copy_in]") {
  for (int handlers = 0, left = 0; left == 0; ++handlers) {
    left = handlers + 1;
    const auto cancelling = [&](const auto& running) {
      for (; left > 0 && !running->done; step(io)) {
        if (--left == 0) running->signal.emit(asio::cancellation_type::terminal);
      }
      return await(io, running);
    };
    std::uint64_t reported = 0;
    try {
      writer load = cancelling(open());
      load.write(1, "bolt");
      cancelling(flush(load));
      reported = cancelling(finish(load)).rows;
    } catch (const cancelled_error&) {
      CHECK(left == 0);
    }
    CHECK(await(io, execute(db, "delete from loaded")).rows == reported);
  }
}

}  // namespace
}  // namespace pgflume::test
