// A server that says what no real one would, and then keeps the connection open.
#include <map>

#include "faults/drivers.hpp"
#include "faults/fixture.hpp"
#include "faults/memory.hpp"
#include "support/catch.hpp"
#include "support/errors.hpp"
#include "support/messages.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {
namespace {

constexpr std::size_t memory_cap = std::size_t{16} << 20;

/// Each is wrong at every point of every exchange that the tests below put it at.
std::vector<std::string> impossible_messages() {
  const std::string one_field = big_endian<std::int16_t>(1);
  return {
      // Lengths.
      'D' + big_endian(3), 'D' + big_endian(-1), 'D' + big_endian(0x7fffffff),
      'E' + big_endian(0x7fffffff), 'T' + big_endian(1 << 29), 'Z' + big_endian(6),
      message('D', one_field + big_endian(0x7fffffff)), message('D', one_field + big_endian(-2)),
      // Counts.
      data_row({}), data_row({"a", "b"}), message('D', big_endian<std::int16_t>(-1)),
      message('T', big_endian<std::int16_t>(-1)), message('t', big_endian<std::int16_t>(-1)),
      // Order.
      message('Z', "I"), message('3'), message('c'), message('d', "x"), message('R', big_endian(0)),
      result_head(1) + result_head(1), "HTTP/1.1 400 Bad Request\r\n"};
}

class capped_memory {
 public:
  capped_memory() { memory::cap_at(memory::bytes_in_use() + memory_cap); }
  capped_memory(const capped_memory&) = delete;
  capped_memory& operator=(const capped_memory&) = delete;
  ~capped_memory() { memory::restore(); }

  /// The cap cannot see the large blocks, which are mapped.
  bool has_mapped_little() const { return own_status("VmPeak") < peak_ + (std::size_t{700} << 10); }

 private:
  std::size_t peak_ = own_status("VmPeak");
};

// A client that waited for more would reach this, and so throw something else.
constexpr std::chrono::seconds patience{30};

TEST_CASE_METHOD(fault_fixture, "an impossible message is a protocol error", "[script]") {
  const api kind = GENERATE(api::blocking, api::asio);
  std::size_t number = 0;
  for (const std::string& fault : impossible_messages()) {
    const auto way = static_cast<mode>(++number % 3);
    const query statement = query{"select $1", "x"}.with_timeout(patience);
    const std::map<std::string, std::function<void(driver&, proxy&)>> places{
        {"first",
         [&](driver& db, proxy& link) {
           link.replace_after(0, fault);
           db.lines(statement, way);
         }},
        {"among rows",
         [&](driver& db, proxy& link) {
           link.replace_after(0, result_head(1) + data_row({"ok"}) + fault + result_tail());
           db.lines(statement, way);
         }},
        {"in a load", [&](driver& db, proxy& link) {
           db.load("loaded", {1, {patience}, [&] { link.replace_after(0, fault); }});
         }}};
    for (const auto& place : places) {
      CAPTURE(kind, number, place.first);
      proxy link{shared_server()};
      const auto db = make_driver(kind, link.conninfo());
      const capped_memory cap;
      CHECK_THROWS_AS(place.second(*db, link), protocol_error);
      CHECK(db->state() == connection_state::closed);
      CHECK(cap.has_mapped_little());
    }
  }
}

TEST_CASE("a row that claims a gigabyte takes only the memory of what arrives", "[script]") {
  proxy link{shared_server()};
  const auto db = make_driver(GENERATE(api::blocking, api::asio), link.conninfo(),
                              {.cancel_timeout = std::chrono::milliseconds{50}});
  link.replace_after(0, result_head(1) + 'D' + big_endian((1 << 30) - 9) + std::string(3 << 20, 0));
  const capped_memory cap;
  const query statement = query{"select $1", 1}.with_timeout(std::chrono::milliseconds{300});
  CHECK(mentions(thrown_by<error>([&] { db->lines(statement, mode::fetch); }), "timeout"));
  CHECK(cap.has_mapped_little());
}

TEST_CASE_METHOD(fault_fixture, "the programs refuse an impossible message", "[script]") {
  write_input(1);
  const bool dumps = GENERATE(true, false);
  const auto command = [&](const proxy& link) {
    return dumps ? rowdump(link.conninfo(), "select generate_series(1, 9000)")
                 : rowload(link.conninfo());
  };
  proxy recorder{shared_server()};
  output_of(command(recorder));
  std::filesystem::remove(output());
  take_loaded();
  // Ahead of the last row of the dump, or of the end of the COPY.
  const std::string recording = recorder.take_recording();
  const std::size_t place =
      recording.rfind(dumps ? data_row({"9000"}) : message('C', std::string{"COPY 1"} + '\0'));
  REQUIRE(place != std::string::npos);

  for (const std::string& fault : impossible_messages()) {
    proxy link{shared_server()};
    link.replace_after_mark(recording.substr(place - 12, 12), fault);
    const process_result ended =
        run(command(link), with_failing_new("PGFLUME_MEMORY_CAP", memory_cap));
    CAPTURE(dumps, fault, ended.err);
    CHECK(ended.status == 1);
    CHECK(ended.err.find("the server sent a ") != std::string::npos);
    CHECK(has_no_output());
  }
  CHECK(take_loaded() == 0);
}

}  // namespace
}  // namespace pgflume::test
