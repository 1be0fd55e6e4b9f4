#include <string>
#include <vector>

#include "integration/login.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"

namespace pgflume::test {
namespace {

struct tls_fixture : login_fixture {
  // Makes `name`.crt and `name`.key in `home`, signed by the server's CA or else by itself.
  std::string certificate(const std::string& name, bool trusted) const {
    std::string stem = home / name;
    std::vector<std::string> command{"openssl", "req", "-x509", "-nodes", "-subj", "/CN=" + name};
    command.insert(command.end(), {"-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1"});
    command.insert(command.end(), {"-keyout", stem + ".key", "-out", stem + ".crt"});
    if (trusted) {
      command.insert(command.end(),
                     {"-CA", authority, "-CAkey", postgres.directory() / "server.key"});
    }
    output_of(command);
    return stem;
  }

  const std::string authority = postgres.directory() / "server.crt";
  const std::string by_scram = tcp("user=by_scram password=" + login_password);
};

}  // namespace

TEST_CASE_METHOD(tls_fixture, "SCRAM works over each version of TLS", "[login]") {
  const std::string version = GENERATE("TLSv1.2", "TLSv1.3");
  CHECK(logged_in_as(by_scram + " sslmode=require channel_binding=require" +
                     " ssl_min_protocol_version=" + version +
                     " ssl_max_protocol_version=" + version) == "by_scram over TLS");
}

TEST_CASE_METHOD(tls_fixture, "verify-full checks the server's signer and name", "[login]") {
  const std::string verifying = by_scram + " sslmode=verify-full sslrootcert=";
  CHECK(logged_in_as(verifying + authority) == "by_scram over TLS");
  CHECK(failed_login(verifying + certificate("other", false) + ".crt").says("verify failed"));
  CHECK(failed_login(verifying + authority + " hostaddr=127.0.0.1 host=other.test")
            .says("does not match host name"));
}

TEST_CASE_METHOD(tls_fixture, "a client certificate logs its own user in", "[login]") {
  const std::string conninfo = tcp("user=by_certificate sslmode=require");
  const auto presenting = [&](const std::string& stem) {
    return conninfo + " sslcert=" + stem + ".crt sslkey=" + stem + ".key";
  };
  CHECK(logged_in_as(presenting(certificate("by_certificate", true))) == "by_certificate over TLS");
  CHECK(failed_login(presenting(certificate("other", true))).says("authentication failed"));
  CHECK(failed_login(conninfo).says("requires a valid client certificate"));
}

}  // namespace pgflume::test
