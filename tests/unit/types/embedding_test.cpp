// pgvector's `vector`, in each direction.
#include <pgflume/arrow.hpp>

#include "unit/types/containers.hpp"

namespace pgflume::test::containers {
namespace {

// In a transaction, which the caller leaves open.
bool makes_embeddings(connection& db) {
  if (!db.fetch_value<bool>(
          "select exists (select from pg_available_extensions where name = 'vector')")) {
    WARN("skipped: the server has no pgvector");
    return false;
  }
  db.execute("begin");
  db.execute_script(R"(create extension vector;
    create table embedded as select array(select sin(i * j) * 10 ^ (j % 21 - 10)
      from generate_series(1, 1 + i * 9) j)::vector as v from generate_series(0, 99) i)");
  return true;
}

}  // namespace

TEST_CASE("vectors load and export as the server's text", "[containers][pgvector]") {
  proxy relay{shared_server()};
  connection db{relay.conninfo()};
  if (!makes_embeddings(db)) return;
  check_exports(db, "select v, array[v, null] as several, null::vector from embedded");
  CHECK(is_printed_by_client(relay, db, "select '[1.5,2.5]'::vector as v"));

  texts values = printed_by_server(db, "table embedded");
  trial any_length{db, "vector"};
  any_length.compare(values);
  values.resize(3);
  check_mutants(db, any_length, values, 400);
  trial pairs{db, "vector(2)[]"};
  pairs.compare({R"({"[1, -0]",NULL,"[1e-40,+.5]"})"});
  for (const std::string odd :
       {"[1]", "[1,2,3]", "[]", "[1,NaN]", "[1,inf]", "[1,1e39]", "[1,2] "}) {
    CHECK(!pairs.converts("{\"" + odd + "\"}"));
  }
}

TEST_CASE("in Arrow a vector is a list of floats, of fixed size if its type is",
          "[containers][pgvector]") {
  connection db{shared_server().conninfo()};
  if (!makes_embeddings(db)) return;
  ArrowArrayStream stream = arrow_stream(
      std::move(db),
      "select v::vector(2), v::vector from (values ('[1,2]'), (null), ('[3,-4.5]')) x (v)");
  ArrowSchema schema{};
  ArrowArray batch{};
  REQUIRE(stream.get_schema(&stream, &schema) == 0);
  REQUIRE(stream.get_next(&stream, &batch) == 0);
  const auto floats_of = [](const ArrowArray& list) {
    const auto* first = static_cast<const float*>(list.children[0]->buffers[1]);
    return std::vector<float>{first, first + list.children[0]->length};
  };
  CHECK(schema.children[0]->format == std::string{"+w:2"});
  CHECK(schema.children[0]->children[0]->format == std::string{"f"});
  CHECK(batch.children[0]->n_buffers == 1);
  CHECK(batch.children[0]->null_count == 1);
  CHECK(floats_of(*batch.children[0]) == std::vector<float>{1, 2, 0, 0, 3, -4.5});
  CHECK(schema.children[1]->format == std::string{"+l"});
  CHECK(floats_of(*batch.children[1]) == std::vector<float>{1, 2, 3, -4.5});
  const auto* ends = static_cast<const int*>(batch.children[1]->buffers[1]);
  CHECK(std::vector<int>{ends, ends + 4} == std::vector{0, 2, 2, 4});
  batch.release(&batch);
  schema.release(&schema);
  stream.release(&stream);
}

TEST_CASE("in Arrow, arrays with and without NULLs keep their elements", "[containers]") {
  ArrowArrayStream stream = arrow_stream(
      connection{shared_server().conninfo()},
      "select v::int4[] from (values ('{1,-2}'), ('{3,NULL}'), ('{}'), ('{4,5,6,7,8}')) x (v)");
  ArrowArray batch{};
  REQUIRE(stream.get_next(&stream, &batch) == 0);
  const ArrowArray& items = *batch.children[0]->children[0];
  const auto* first = static_cast<const int*>(items.buffers[1]);
  CHECK(std::vector<int>{first, first + items.length} == std::vector{1, -2, 3, 0, 4, 5, 6, 7, 8});
  CHECK(*static_cast<const unsigned char*>(items.buffers[0]) == 0xf7);
  const auto* ends = static_cast<const int*>(batch.children[0]->buffers[1]);
  CHECK(std::vector<int>{ends, ends + 5} == std::vector{0, 2, 4, 4, 9});
  batch.release(&batch);
  stream.release(&stream);
}

}  // namespace pgflume::test::containers
