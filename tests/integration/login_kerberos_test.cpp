#include <string>

#include "integration/login.hpp"
#include "support/catch.hpp"
#include "support/kerberos.hpp"

namespace pgflume::test {

TEST_CASE("Kerberos logs in, and its encryption is refused by name", "[login]") {
  const kerberos_realm realm;
  const server postgres;
  const std::string keytab = postgres.add_file("keytab", realm.server_keytab());
  postgres.psql("create user alice; alter system set krb_server_keyfile = '" + keytab + "'");
  postgres.add_file("data/pg_hba.conf",
                    "local all postgres trust\n"
                    "host all alice 127.0.0.1/32 gss include_realm=0\n");
  postgres.restart();
  const std::string alice =
      "host=127.0.0.1 dbname=postgres user=alice port=" + std::to_string(postgres.port());

  CHECK(logged_in_as(alice + " gssencmode=disable sslmode=disable") == "alice");
  CHECK(logged_in_as(alice + " gssencmode=disable sslmode=require") == "alice over TLS");

  // libpq alone does encrypt here, so the refusals below are pgflume's.
  REQUIRE(postgres.psql("select encrypted from pg_stat_gssapi where pid = pg_backend_pid()",
                        alice + " gssencmode=require") == "t\n");
  for (const char* mode : {" gssencmode=require", " gssencmode=prefer sslmode=disable"}) {
    const login_failure refusal = failed_login(alice + mode);
    CAPTURE(mode, refusal.message);
    CHECK(refusal.says("GSS"));
    CHECK(refusal.says("gssencmode=disable"));
  }
}

}  // namespace pgflume::test
