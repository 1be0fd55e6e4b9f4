#include "integration/client/modes.hpp"
#include "support/allocations.hpp"

namespace pgflume::test {
namespace {

constexpr const char* many_rows = "select i, md5(i::text) from generate_series(1, 100000) i";

TEST_CASE("for_each allocates nothing between its first row and its last") {
  connection db{shared_server().conninfo(EVERY_ROUTE),
                {.coalescing = GENERATE(read_coalescing::on, read_coalescing::off)}};
  std::size_t at_first = 0;
  std::size_t at_last = 0;
  const summary done = db.for_each(
      many_rows, [&](row_view row) { (row.index() == 0 ? at_first : at_last) = allocations(); });
  CHECK(done.rows == 100000);
  CHECK(at_first > 0);
  CHECK(at_last == at_first);
}

TEST_CASE("an owned row is one allocation, and a full result a few in all") {
  connection db{shared_server().conninfo()};
  auto rows = db.rows(many_rows);
  std::size_t before = allocations();
  for (const row& owned : rows) static_cast<void>(owned);
  CHECK(allocations() - before == 100000);

  before = allocations();
  db.fetch(many_rows);
  CHECK(allocations() - before < 200);
}

}  // namespace
}  // namespace pgflume::test
