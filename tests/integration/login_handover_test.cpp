#include <string>

#include <pgflume/pgflume.hpp>

#include "support/catch.hpp"
#include "support/messages.hpp"
#include "support/proxy.hpp"

namespace pgflume::test {

// The proxy adds the start of a message to the login's last packet, and the rest to the first
// reply.
TEST_CASE("a message that libpq began to read at the login is read whole", "[login]") {
  using namespace std::string_literals;
  const bool is_notice = GENERATE(true, false);
  const std::string whole = is_notice ? message('N', "SNOTICE\0C00000\0MSAFE\0\0"s)
                                      : message('S', "TimeZone\0Asia/Tokyo\0"s);
  for (std::size_t cut = 1; cut <= whole.size(); ++cut) {
    CAPTURE(is_notice, cut);
    proxy between{shared_server()};
    between.splice_after_login(whole.substr(0, cut), whole.substr(cut));
    connection db{between.conninfo()};
    CHECK(db.fetch_value<int>("select 7") == 7);
    CHECK((db.reported_setting("TimeZone") == "Asia/Tokyo") == !is_notice);
    CHECK(db.fetch("select 8")[0][0].bytes() == "8");
  }
}

}  // namespace pgflume::test
