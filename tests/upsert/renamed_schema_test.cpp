// A schema that is renamed during a load, which no lock on its table prevents.

#include <pgflume/load.hpp>

#include "support/errors.hpp"
#include "upsert/upserting.hpp"

namespace pgflume::test {
namespace {

constexpr const char* swap_sql =
    "alter schema live rename to spare; alter schema next rename to live;"
    "alter schema spare rename to next";

// Swaps the schemas at its first read, which comes after the table is locked.
class swapping_source final : public byte_source {
 public:
  explicit swapping_source(std::string text) : text_(std::move(text)) {}

  std::size_t read(std::span<char> room) override {
    if (!std::exchange(has_swapped_, true)) shared_server().psql(swap_sql);
    const std::size_t size = text_.copy(room.data(), room.size());
    text_.erase(0, size);
    return size;
  }

 private:
  std::string text_;
  bool has_swapped_ = false;
};

void make_twin_schemas() {
  shared_server().psql(R"(
    drop schema if exists live, next cascade; create schema live; create schema next;
    create table live.item (a int primary key, b text); create table next.item (like live.item including all))");
}

connection connect_to_twins() { return connection{shared_server().conninfo()}; }

TEST_CASE("a load fails if its table's name comes to stand for another", "[load]") {
  make_twin_schemas();
  load_options options{.input = {.format = file_format::csv},
                       .on_conflict = GENERATE(conflict_action::fail, conflict_action::skip,
                                               conflict_action::update)};
  int rejected = 0;
  if (GENERATE(false, true)) options.rejects.handler = [&](const rejected_record&) { ++rejected; };
  swapping_source source{GENERATE("1,x\n", "1,x\n1,y\n")};
  const auto load = [&] { load_table(connect_to_twins, "live.item", source, options); };
  CHECK(mentions(thrown_by<error>(load), "a schema was renamed"));
  CHECK(rejected == 0);
  CHECK(answer("table live.item union all table next.item").empty());
}

TEST_CASE("a swap there and back between pieces fails the load", "[load]") {
  make_twin_schemas();
  load_options options{.input = {.format = file_format::csv}};
  options.rejects.handler = [](const rejected_record&) { shared_server().psql(swap_sql); };
  const temp_directory directory;
  write_file(directory / "in.csv", "1,x\n1,again\n2,x\n1,again\n3,x\n");
  const auto load = [&] {
    load_files(connect_to_twins, "live.item", {directory / "in.csv"}, options);
  };
  CHECK(mentions(thrown_by<error>(load), "a schema was renamed"));
  CHECK(answer("table live.item union all table next.item").empty());
}

}  // namespace
}  // namespace pgflume::test
